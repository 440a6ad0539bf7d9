# What Weft's own code needs of the compiler on other processors and systems.

# Outside x86 every processor has a fused multiply-add, which compilers would use where they please.
# Quantizers and random numbers must round alike everywhere, and the kernels ask for it by name.
if(NOT MSVC AND (APPLE OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86|AMD64|amd64|i.86"))
  target_compile_options(weft_internal INTERFACE -ffp-contract=off)
endif()

if(WIN32)
  target_compile_definitions(weft_internal INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN
                                                     _WIN32_WINNT=0x0A00 _CRT_SECURE_NO_WARNINGS)
  target_link_libraries(weft_internal INTERFACE ws2_32)
  if(MSVC)
    target_compile_options(weft_internal INTERFACE /utf-8 /bigobj /Zc:__cplusplus)
  else()
    target_compile_options(weft_internal INTERFACE -Wa,-mbig-obj)
    # GCC spills AVX vectors to a stack that it does not align for them (GCC bug 54412).
    target_compile_options(weft_internal INTERFACE
                           $<$<CXX_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
  endif()
endif()

# Recent versions of <fmt/core.h> declare the formatting of strings only on request.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(weft_internal INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
