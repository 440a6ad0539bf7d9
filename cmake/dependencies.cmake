# Third-party libraries, with their minimum versions. A parent project may have built the first two.

if(NOT TARGET fmt::fmt)
  find_package(fmt 9 REQUIRED)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.10 REQUIRED)
endif()
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(WEFT_HIGHWAY REQUIRED IMPORTED_TARGET libhwy>=1.0.3 libhwy-contrib)
pkg_check_modules(WEFT_PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.34)
pkg_check_modules(WEFT_UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc>=2.5)

add_library(weft_dependencies INTERFACE)
target_link_libraries(
  weft_dependencies
  INTERFACE nlohmann_json::nlohmann_json PkgConfig::WEFT_HIGHWAY PkgConfig::WEFT_PCRE2
            PkgConfig::WEFT_UTF8PROC Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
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
