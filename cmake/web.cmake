# The library and web/bindings as weft.wasm, with the ES module weft.js that loads it.

option(WEFT_WEB_NAMES "Keep the names of functions in the wasm, for stack traces" OFF)

set(CMAKE_BUILD_TYPE MinSizeRel)
include(${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/kernels.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/platform.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/unity.cmake)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

# Three of the system's libraries serve as headers. Each is linked into a folder of our own, because
# the folder that holds it also holds the system's C library.
set(borrowed ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${borrowed})
foreach(header IN ITEMS fmt/format.h nlohmann/json.hpp hwy/highway.h)
  cmake_path(GET header PARENT_PATH folder)
  find_path(WEFT_HEADERS_${folder} ${header} PATHS /usr/local/include /opt/homebrew/include
                                                   /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${WEFT_HEADERS_${folder}}/${folder} ${borrowed}/${folder} SYMBOLIC)
endforeach()

include_directories(include src)
include_directories(SYSTEM ${borrowed})
# Clang 21 rejects the compile-time checks of format strings in fmt before 11.1.
add_compile_definitions(WEFT_VERSION="${PROJECT_VERSION}" FMT_CONSTEVAL=)
add_compile_options(-fwasm-exceptions -msimd128 -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
link_libraries(weft_warnings)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp)
weft_keep_platform_sources(sources)
list(FILTER sources EXCLUDE REGEX "^src/(sci|distributed|serve|io/hub|io/numpy|nn/network|train/compare)/")
list(FILTER sources EXCLUDE REGEX "/(gpu/absent|io/digest|without_curl/http_client)\\.cpp$")
# Training runs that live in folders, and their reports.
list(FILTER sources EXCLUDE REGEX
     "^src/train/(base_model|corpus|layer_report|page|plot|report|run|run_folder|svg|token_cache)\\.")

# Compiles those of the remaining sources that match `pattern` at one level of optimisation.
function(weft_add_web_part name level pattern)
  set(part ${sources})
  list(FILTER part INCLUDE REGEX ${pattern})
  list(REMOVE_ITEM sources ${part})
  set(sources ${sources} PARENT_SCOPE)
  add_library(${name} STATIC ${part})
  target_compile_options(${name} PRIVATE ${level})
  weft_unite_folders(${name})
endfunction()

weft_add_web_part(weft_products -O2 "/simd/dispatch\\.cpp$")
# These use f64 too, which Highway 1.0's wasm target lacks. Clang vectorises its portable ones, of
# which the scalar one compiles far sooner.
weft_add_web_part(weft_formulas "-O2;-DHWY_COMPILE_ONLY_SCALAR" "/formulas/loops_simd\\.cpp$")
weft_add_web_part(weft_loops "-O2;-DHWY_COMPILE_ONLY_EMU128" "_simd\\.cpp$")
weft_add_web_part(weft_busy -Os "^src/(core|backend/cpu|text)/(posix/|web/)?[^/]*$")
weft_add_web_part(weft_rest -Oz ".")
weft_embed_kernels(weft_rest ${PROJECT_SOURCE_DIR}/src/backend/gpu/kernels weft::gpu)

file(GLOB bindings CONFIGURE_DEPENDS web/bindings/*.cpp)
add_executable(weft_web ${bindings})
weft_unite_folders(weft_web)
target_compile_options(weft_web PRIVATE -Oz)
target_link_libraries(weft_web PRIVATE weft_rest weft_busy weft_loops weft_formulas weft_products)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS src/*.js web/bindings/*.js)
set_target_properties(weft_web PROPERTIES OUTPUT_NAME weft LINK_DEPENDS "${scripts}")
list(TRANSFORM scripts PREPEND --js-library=)
target_link_options(
  weft_web
  PRIVATE
  ${scripts}
  $<$<BOOL:${WEFT_WEB_NAMES}>:--profiling-funcs>
  # Higher levels run Binaryen's slow optimiser, and the wasm is small enough without it.
  -O1
  # conda-forge ships this variant of libc, which is optimised too. The other takes a minute to build.
  -nolibc
  -lc-debug
  -ldlmalloc
  -lnoexit
  -fwasm-exceptions
  -msimd128
  --no-entry
  # conda-forge's Emscripten works with Binaryen 121, though it asks for 123.
  -Wno-version-check
  -sASSERTIONS=0
  -sAUTO_NATIVE_LIBRARIES=0
  -sEXPORT_ES6
  -sMODULARIZE
  -sALLOW_MEMORY_GROWTH
  -sMAXIMUM_MEMORY=4GB
  # First in memory, the stack traps when it overflows, instead of overwriting data.
  -sSTACK_SIZE=4MB
  -Wl,--stack-first
  # Without Node's branch, the module imports nothing for a bundler to trip on. Node runs it too,
  # given the wasm's bytes.
  -sENVIRONMENT=web
  -sEXPORTED_FUNCTIONS=_malloc,_free
  -sEXPORTED_RUNTIME_METHODS=HEAPU8)

# Emscripten builds only the libraries that it chose itself.
add_custom_command(
  TARGET weft_web
  PRE_LINK
  COMMAND ${EMSCRIPTEN_ROOT_PATH}/embuilder${EMCC_SUFFIX} build libc-debug libdlmalloc libnoexit
  VERBATIM)
