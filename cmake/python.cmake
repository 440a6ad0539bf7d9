# The Python package. It is put together in python/ of the build folder, ready to import.

if(NOT WEFT_SCI OR NOT WEFT_COMMANDS)
  message(FATAL_ERROR "WEFT_PYTHON needs WEFT_SCI, WEFT_BLAS and WEFT_COMMANDS")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.12 CONFIG REQUIRED)

file(GLOB weft_extension_sources CONFIGURE_DEPENDS python/src/*.cpp)
nanobind_add_module(weft_extension NB_STATIC NB_SUPPRESS_WARNINGS ${weft_extension_sources})
set_target_properties(weft_extension PROPERTIES OUTPUT_NAME _core)
weft_unite_folders(weft_extension)
target_link_libraries(weft_extension PRIVATE weft_commands weft_sci weft_internal)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Other extensions in the process have their own copies of fmt and of Rust's runtime.
  target_link_options(weft_extension PRIVATE LINKER:--exclude-libs,ALL)
endif()
# clang-tidy checks whatever has a compile command.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON
                                                 UNITY_BUILD_BATCH_SIZE 0)

set(package ${PROJECT_BINARY_DIR}/python/weft)
file(GLOB_RECURSE package_sources CONFIGURE_DEPENDS python/weft/*.py)
add_custom_command(
  OUTPUT ${package}/_core/__init__.pyi
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/python/weft ${package}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:weft_extension> ${package}
  COMMAND ${Python_EXECUTABLE} -B -m nanobind.stubgen --quiet --recursive --include-private --import
          ${PROJECT_BINARY_DIR}/python --module weft._core --output-dir ${package}
  DEPENDS weft_extension ${package_sources}
  COMMENT "Assembling the Python package and its stubs"
  VERBATIM)
add_custom_target(weft_python ALL DEPENDS ${package}/_core/__init__.pyi)

# Only a wheel installs these. scripts/package adds the notices, since it bundles libraries.
install(TARGETS weft_extension LIBRARY DESTINATION weft COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${package}/_core DESTINATION weft COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB nanobind_licence ${NB_DIR}-*.dist-info/licenses/LICENSE)
install(
  CODE "set(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/weft/licenses\")
        include([[${PROJECT_SOURCE_DIR}/cmake/package/libraries.cmake]])
        include([[${PROJECT_SOURCE_DIR}/cmake/package/notices.cmake]])
        weft_list_libraries(names paths [[$<TARGET_FILE:weft_extension>]])
        weft_write_notices(\"\${folder}\" ${WEFT_GPU} \${paths})
        file(COPY_FILE [[${nanobind_licence}]] \"\${folder}/nanobind.txt\")
        weft_copy_first_comment([[${NB_DIR}/ext/robin_map/include/tsl/robin_map.h]]
                                \"\${folder}/robin_map.txt\")"
  COMPONENT python_notices
  EXCLUDE_FROM_ALL)
