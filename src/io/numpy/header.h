// The text at the start of an .npy file: a Python dict with the dtype, the order and the shape.
#pragma once

#include <string>
#include <string_view>

#include "weft/dtype.h"
#include "weft/shape.h"

namespace weft::npy {

inline constexpr std::string_view magic = "\x93NUMPY";

struct Header {
  DType dtype = DType::f32;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

/// `where` names the file in errors. The shape's size in bytes is sure not to overflow.
Header parse_header(std::string_view where, std::string_view text);

/// The dtype itself if NumPy has it, else f32.
DType stored_dtype(DType dtype);
/// All that precedes the little-endian, row-major elements.
std::string file_start(DType dtype, const Shape& shape);

}  // namespace weft::npy
