# A stranger's project in one LANGUAGE, C or CXX. It fetches Weft if given a URL, and else finds it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})
enable_testing()

if(URL)
  include(FetchContent)
  # Laid out as in a checkout, Weft's sources are found in the compiler cache.
  FetchContent_Declare(
    weft
    GIT_REPOSITORY ${URL}
    GIT_TAG main
    SOURCE_DIR ${CLONE}
    BINARY_DIR ${CLONE}/build
    PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory ${CLONE}/build)
  FetchContent_MakeAvailable(weft)
  get_property(targets DIRECTORY ${weft_SOURCE_DIR} PROPERTY BUILDSYSTEM_TARGETS)
  file(WRITE ${PROJECT_BINARY_DIR}/targets.txt "${targets}")
else()
  find_package(weft ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})
endif()

if(LANGUAGE STREQUAL "C")
  add_executable(generate generate.c)
else()
  add_executable(generate generate.cpp)
endif()
target_link_libraries(generate PRIVATE weft::weft)
install(TARGETS generate)

if("sci" IN_LIST COMPONENTS)
  add_executable(solve solve.cpp)
  target_link_libraries(solve PRIVATE weft::sci)
endif()
if("commands" IN_LIST COMPONENTS)
  add_executable(commands commands.cpp)
  target_link_libraries(commands PRIVATE weft::commands)
endif()
