# A shared form of each library, linked from the same objects, and the weft:: names that users link.
# A shared library's users need none of Weft's dependencies at build time, and no C++ compiler.

set(weft_libraries weft)
if(WEFT_SCI)
  list(APPEND weft_libraries weft_sci)
endif()
if(WEFT_COMMANDS)
  list(APPEND weft_libraries weft_commands)
endif()

# A project without C++ can neither link a static C++ library nor be asked for a C++ standard.
set(weft_parent_lacks_cxx OFF)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT weft_parent_has_cxx)
  set(weft_parent_lacks_cxx ON)
endif()

# A folder of their own, since the static forms and the program have the same names.
set(weft_shared_folder ${PROJECT_BINARY_DIR}/shared)

function(weft_add_shared_form library)
  set(shared ${library}_shared)
  string(REGEX REPLACE "^weft_" "" public_name ${library})
  add_library(${shared} SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${library}>)
  set_target_properties(
    ${shared}
    PROPERTIES OUTPUT_NAME ${library}
               EXPORT_NAME ${public_name}
               LINKER_LANGUAGE CXX
               VERSION ${PROJECT_VERSION}
               SOVERSION ${PROJECT_VERSION_MAJOR}
               WINDOWS_EXPORT_ALL_SYMBOLS ON
               ARCHIVE_OUTPUT_DIRECTORY ${weft_shared_folder}
               LIBRARY_OUTPUT_DIRECTORY ${weft_shared_folder}
               RUNTIME_OUTPUT_DIRECTORY ${weft_shared_folder})
  get_target_property(dependencies ${library} LINK_LIBRARIES)
  list(REMOVE_ITEM dependencies weft)
  target_link_libraries(${shared} PRIVATE ${dependencies})
  if(NOT library STREQUAL "weft")
    target_link_libraries(${shared} PUBLIC weft_shared)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Hides Rust's runtime, and makes calls within the library direct.
    target_link_options(${shared} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
  endif()

  if(BUILD_SHARED_LIBS OR weft_parent_lacks_cxx)
    add_library(weft::${public_name} ALIAS ${shared})
  else()
    add_library(weft::${public_name} ALIAS ${library})
  endif()
endfunction()

foreach(library IN LISTS weft_libraries)
  weft_add_shared_form(${library})
endforeach()

target_include_directories(weft_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
if(weft_parent_lacks_cxx)
  target_compile_features(weft_shared INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
else()
  target_compile_features(weft_shared INTERFACE cxx_std_20)
endif()
