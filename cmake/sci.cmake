# weft::sci, the numerics library. It is a target of its own, which language models do not need.

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Boost 1.74 REQUIRED CONFIG)
pkg_check_modules(WEFT_LAPACKE IMPORTED_TARGET lapacke>=3.9)
if(NOT WEFT_LAPACKE_FOUND)
  message(FATAL_ERROR "weft::sci needs LAPACKE 3.9 or later; -DWEFT_BLAS=OFF omits it")
endif()

file(GLOB_RECURSE weft_sci_sources CONFIGURE_DEPENDS src/sci/*.cpp)
if(NOT WEFT_GPU)
  list(FILTER weft_sci_sources EXCLUDE REGEX "/src/sci/(.*/)?gpu/[^/]*$")
endif()

add_library(weft_sci STATIC ${weft_sci_sources})
weft_unite_folders(weft_sci)
target_compile_definitions(weft_sci PRIVATE WEFT_GPU=$<BOOL:${WEFT_GPU}>)
target_link_libraries(
  weft_sci
  PUBLIC weft
  PRIVATE weft_internal Boost::headers Eigen3::Eigen PkgConfig::WEFT_HIGHWAY PkgConfig::WEFT_LAPACKE)
if(WEFT_GPU)
  weft_embed_kernels(weft_sci ${PROJECT_SOURCE_DIR}/src/sci weft::sci)
endif()
