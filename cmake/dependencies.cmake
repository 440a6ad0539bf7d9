# Third-party libraries, with their minimum versions.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy>=1.0.3 libhwy-contrib)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.34)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc>=2.5)
# Optional, and for the program alone: line editing in `weft chat`.
pkg_check_modules(LIBEDIT IMPORTED_TARGET libedit>=3.0)

add_library(weft_dependencies INTERFACE)
target_link_libraries(
  weft_dependencies INTERFACE nlohmann_json::nlohmann_json PkgConfig::HIGHWAY PkgConfig::PCRE2
                              PkgConfig::UTF8PROC Threads::Threads ZLIB::ZLIB)
if(WEFT_CURL)
  find_package(CURL 7.68 REQUIRED)
  find_package(OpenSSL 1.1 REQUIRED COMPONENTS Crypto)
  target_link_libraries(weft_dependencies INTERFACE CURL::libcurl OpenSSL::Crypto)
endif()

# What code inside this repository needs in order to include headers from src/.
add_library(weft_internal INTERFACE)
target_include_directories(weft_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(weft_internal INTERFACE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft_internal INTERFACE fmt::fmt weft_warnings)
