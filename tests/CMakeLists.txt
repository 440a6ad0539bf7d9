# Each folder of C++ tests is one program, test_<folder>.

find_package(GTest REQUIRED)

# Test code needs no speed, and compiles in half the time unoptimised.
add_compile_options($<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(weft_test_support STATIC ${support_sources})
weft_unite_folders(weft_test_support)
target_include_directories(weft_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_test_support PUBLIC weft weft_internal GTest::gtest GTest::gtest_main)
set_source_files_properties(
  support/files.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(
  support/devices.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_GPU=$<BOOL:${WEFT_GPU}>)

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
if(NOT WEFT_GPU)
  list(REMOVE_ITEM test_folders gpu)
endif()
if(NOT WEFT_SCI)
  list(REMOVE_ITEM test_folders sci)
endif()
if(NOT WEFT_SERVER)
  list(REMOVE_ITEM test_folders fuzz serve)
endif()

foreach(folder IN LISTS test_folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE weft_test_support)
  if(folder STREQUAL "sci")
    target_link_libraries(test_sci PRIVATE weft_sci)
  elseif(folder STREQUAL "fuzz")
    target_link_libraries(test_fuzz PRIVATE ZLIB::ZLIB)
    target_compile_definitions(test_fuzz
                               PRIVATE WEFT_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/findings")
  endif()
  weft_unite_folders(test_${folder})
  if(WEFT_GPU AND folder MATCHES "^(ddl|kernels|ops)$")
    # Compiling shaders takes most of their time, so they run in two parts side by side. The
    # subgroups and full profiles stay together, because they share most shaders.
    set(richer */subgroups:*/full)
    add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1 --gtest_filter=-${richer})
    add_test(NAME ${folder}_richer COMMAND test_${folder} --gtest_brief=1 --gtest_filter=${richer})
    set_tests_properties(${folder} ${folder}_richer PROPERTIES ENVIRONMENT GALLIVM_PERF=nopt COST 9)
  else()
    add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1)
    set_tests_properties(${folder} PROPERTIES ENVIRONMENT GALLIVM_PERF=nopt)
  endif()
endforeach()

if(WEFT_GPU)
  # Narrow vectors compile faster still, but lavapipe cannot open the full profile with them.
  set_property(TEST kernels APPEND PROPERTY ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=128)
endif()

# The C API as strict C99, for tests/python/test_c_api.py.
add_executable(c_client c_api/client.c)
set_target_properties(c_client PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_client PRIVATE $<$<NOT:$<C_COMPILER_ID:MSVC>>:-pedantic-errors>)
target_link_libraries(c_client PRIVATE weft::weft weft_warnings)

# The command with faults on request, for tests/python.
if(UNIX AND TARGET weft_commands)
  add_executable(weft_probe programs/probe.cpp)
  target_compile_definitions(weft_probe PRIVATE WEFT_GPU=$<BOOL:${WEFT_GPU}>)
  target_link_libraries(weft_probe PRIVATE weft_commands weft_internal weft_warnings)
endif()

# The CPU kernels again, on the instruction sets that this machine would not choose.
foreach(simd IN ITEMS avx2 baseline)
  add_test(NAME kernels_${simd} COMMAND test_kernels --gtest_brief=1 --gtest_filter=*/cpu:Cpu.*)
  set_tests_properties(kernels_${simd} PROPERTIES ENVIRONMENT WEFT_CPU_SIMD=${simd})
endforeach()

# Sums across threads again, on lavapipe's other subgroup widths: 4 and 16.
if(WEFT_GPU)
  foreach(bits IN ITEMS 128 512)
    add_test(NAME kernels_vectors_${bits}
             COMMAND test_kernels --gtest_brief=1
                     --gtest_filter=Norm.AnyLength/subgroups:Matmul.HalfProducts*/subgroups)
    set_tests_properties(kernels_vectors_${bits} PROPERTIES ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=${bits})
  endforeach()
endif()
