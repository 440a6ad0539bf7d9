// Specialises a kernel's text.
//
//   #define NAME expression
//   #if expression … #elif expression … #else … #end
//   #for name in first..limit … #end            repeats its lines: unrolling in the source
//   #include "file"                             once a kernel
//   #include "file" NAME=expression, …          each time, with definitions of its own
//
// In any line ${expression} becomes its value. In WGSL lines so does a defined name in capitals.
// expression.h has the syntax of expressions.
#pragma once

#include <string>
#include <string_view>

#include "backend/gpu/shader/expression.h"
#include "backend/gpu/shader/kernel_sources.h"

namespace weft::gpu {

/// Includes name `more_files`, or files under kernels/. Throws ArgumentError, with the file and
/// line.
std::string preprocess(std::string_view text, Definitions definitions, KernelFiles more_files = {});

}  // namespace weft::gpu
