# The HTTP server's dependency: a built library on Debian, and a header with CMake files elsewhere.

pkg_check_modules(WEFT_HTTPLIB QUIET IMPORTED_TARGET cpp-httplib>=0.11)
if(WEFT_HTTPLIB_FOUND)
  set(httplib PkgConfig::WEFT_HTTPLIB)
else()
  find_package(httplib QUIET)
  if(NOT httplib_FOUND OR httplib_VERSION VERSION_LESS 0.11)
    message(FATAL_ERROR "The server needs cpp-httplib 0.11 or later; -DWEFT_SERVER=OFF omits it")
  endif()
  set(httplib httplib::httplib)
endif()

# One file includes it, so only that file gets its flags.
target_link_libraries(weft PRIVATE $<LINK_ONLY:${httplib}>)
foreach(property IN ITEMS COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
  set_source_files_properties(
    src/serve/http.cpp PROPERTIES ${property} "$<TARGET_PROPERTY:${httplib},INTERFACE_${property}>")
endforeach()
