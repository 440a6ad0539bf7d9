# WEFT_FUZZ: the library as libFuzzer needs it. Only the folders with parsers steer the search, and
# the rest are built to compile fast.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang" OR NOT WEFT_UNITY)
  message(FATAL_ERROR "WEFT_FUZZ needs Clang and WEFT_UNITY")
endif()

target_compile_options(weft PRIVATE -O0)
target_compile_definitions(weft PRIVATE HWY_COMPILE_ONLY_STATIC)

get_target_property(parsers weft SOURCES)
list(FILTER parsers INCLUDE REGEX "/src/(io|models|serve|text|train)/")
list(FILTER parsers EXCLUDE REGEX "/src/(io/hub|train/compare)/|/http\\.cpp$")
foreach(source IN LISTS parsers)
  # Options on a source itself would take it out of its folder's unit.
  get_source_file_property(group ${source} UNITY_GROUP)
  if(group)
    set(source ${PROJECT_BINARY_DIR}/CMakeFiles/weft.dir/Unity/unity_${group}_cxx.cxx)
  endif()
  set(options -fsanitize=fuzzer-no-link)
  if(NOT group MATCHES "^src_(models|train)") # mostly other code, which is slow to optimise
    list(PREPEND options -O1)
  endif()
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
endforeach()

file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
list(FILTER fuzz_sources EXCLUDE REGEX "_test\\.cpp$")
add_executable(weft_fuzz ${fuzz_sources} tests/fuzz/libfuzzer/main.cpp tests/support/files.cpp)
weft_unite_folders(weft_fuzz)
target_include_directories(weft_fuzz PRIVATE tests)
target_compile_definitions(weft_fuzz PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(weft_fuzz PRIVATE weft weft_internal ZLIB::ZLIB)
target_link_options(weft_fuzz PRIVATE -fsanitize=fuzzer)
