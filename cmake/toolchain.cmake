# Compiler settings for Weft's own targets.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# -O3 builds markedly slower, and the hot loops are vectorised explicitly.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  find_program(WEFT_CCACHE ccache)
  if(WEFT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${WEFT_CCACHE})
  endif()
  find_program(WEFT_MOLD mold)
  if(WEFT_MOLD AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    include(CheckLinkerFlag)
    check_linker_flag(CXX -fuse-ld=mold WEFT_MOLD_WORKS)
    if(WEFT_MOLD_WORKS)
      add_link_options(-fuse-ld=mold -Wl,--gc-sections)
    endif()
  endif()
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # Unoptimised kernels would be uselessly slow. The parent's own targets keep their flags.
  set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ${CMAKE_CXX_FLAGS}")
endif()

add_library(weft_warnings INTERFACE)
if(NOT MSVC)
  # Option structs are filled with designated initialisers that leave most fields out.
  target_compile_options(weft_warnings INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                                                 $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
  # GCC 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
  target_compile_options(weft_warnings INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # Recent Clang blames us for the deprecated call inside libstdc++ 12's stable_sort.
  target_compile_options(weft_warnings
                         INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
endif()
