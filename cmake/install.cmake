# What `cmake --install` and CPack ship. Each file finds the others by a relative path.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(generated ${PROJECT_BINARY_DIR}/generated)
list(TRANSFORM weft_libraries APPEND _shared OUTPUT_VARIABLE installed_targets)

if(WEFT_COMMANDS)
  add_executable(weft_cli_shared apps/weft/main.cpp)
  set_target_properties(weft_cli_shared PROPERTIES OUTPUT_NAME weft EXPORT_NAME cli
                                                   RUNTIME_OUTPUT_DIRECTORY ${weft_shared_folder})
  target_link_libraries(weft_cli_shared PRIVATE weft_commands_shared weft_warnings)
  list(APPEND installed_targets weft_cli_shared)
endif()

add_custom_target(weft_installable ALL)
add_dependencies(weft_installable ${installed_targets})

# The way from one installed folder to another, each named as in GNUInstallDirs.
function(weft_way_between result from to)
  file(RELATIVE_PATH way ${CMAKE_INSTALL_FULL_${from}} ${CMAKE_INSTALL_FULL_${to}})
  set(${result} ${way} PARENT_SCOPE)
endfunction()

set(origin $ORIGIN)
if(APPLE)
  set(origin @loader_path)
endif()
weft_way_between(bin_to_lib BINDIR LIBDIR)
foreach(target IN LISTS installed_targets)
  if(target STREQUAL "weft_cli_shared")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${origin}/${bin_to_lib})
  else()
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${origin})
  endif()
endforeach()

install(TARGETS ${installed_targets} EXPORT weft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(left_out "")
if(NOT WEFT_SCI)
  set(left_out REGEX "/weft/sci(\\.h)?$" EXCLUDE)
endif()
install(DIRECTORY include/weft TYPE INCLUDE ${left_out})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(EXPORT weft FILE weft-targets.cmake NAMESPACE weft:: DESTINATION ${config_folder})
configure_file(${templates}/weft-config.cmake.in ${generated}/weft-config.cmake @ONLY)
write_basic_package_version_file(${generated}/weft-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/weft-config.cmake ${generated}/weft-config-version.cmake
        DESTINATION ${config_folder})

weft_way_between(lib_to_include LIBDIR INCLUDEDIR)
foreach(library IN LISTS weft_libraries)
  set(requires weft)
  list(REMOVE_ITEM requires ${library})
  configure_file(${templates}/weft.pc.in ${generated}/${library}.pc @ONLY)
  install(FILES ${generated}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# The program writes its own completions, so a cross build has them only with an emulator.
function(weft_install_completions shell folder name)
  set(script ${generated}/completions.${shell})
  add_custom_command(
    OUTPUT ${script}
    COMMAND weft_cli completions ${shell} > ${script}
    DEPENDS weft_cli
    COMMENT "Writing completions for ${shell}")
  target_sources(weft_installable PRIVATE ${script})
  install(FILES ${script} RENAME ${name} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

if(WEFT_COMMANDS AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  weft_install_completions(bash bash-completion/completions weft)
  weft_install_completions(fish fish/vendor_completions.d weft.fish)
  weft_install_completions(zsh zsh/site-functions _weft)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(${templates}/cpack.cmake)
endif()
