# The weft program, and its commands as a library.

if(NOT TARGET CLI11::CLI11)
  find_package(CLI11 2.1 REQUIRED)
endif()
# Optional: line editing in `weft chat`.
pkg_check_modules(WEFT_LIBEDIT IMPORTED_TARGET libedit>=3.0)

# Objects, not an archive: each command registers itself, so a linker would leave it out.
file(GLOB_RECURSE weft_command_sources CONFIGURE_DEPENDS apps/weft/*.cpp)
list(FILTER weft_command_sources EXCLUDE REGEX "/apps/weft/main\\.cpp$")
if(NOT WEFT_SERVER)
  list(FILTER weft_command_sources EXCLUDE REGEX "/apps/weft/serve\\.cpp$")
endif()
add_library(weft_commands OBJECT ${weft_command_sources})
weft_unite_folders(weft_commands)
target_link_libraries(weft_commands PUBLIC weft PRIVATE weft_internal CLI11::CLI11)
if(WEFT_LIBEDIT_FOUND)
  target_link_libraries(weft_commands PRIVATE PkgConfig::WEFT_LIBEDIT)
  set_source_files_properties(apps/weft/chat/line_reader.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                        WEFT_LIBEDIT)
endif()

add_executable(weft_cli apps/weft/main.cpp)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_cli PRIVATE weft_commands weft_warnings)
