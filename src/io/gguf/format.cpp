#include "io/gguf/format.h"

#include <bit>

#include "core/fail.h"

namespace weft::gguf {
namespace {

// Types that Weft lacks are here too, so that their files can be listed and refused by name.
constexpr TensorType tensor_types[] = {
    {0, "f32", 1, 4},         {1, "f16", 1, 2},         {2, "q4_0", 32, 18},
    {3, "q4_1", 32, 20},      {6, "q5_0", 32, 22},      {7, "q5_1", 32, 24},
    {8, "q8_0", 32, 34},      {9, "q8_1", 32, 36},      {10, "q2_k", 256, 84},
    {11, "q3_k", 256, 110},   {12, "q4_k", 256, 144},   {13, "q5_k", 256, 176},
    {14, "q6_k", 256, 210},   {15, "q8_k", 256, 292},   {16, "iq2_xxs", 256, 66},
    {17, "iq2_xs", 256, 74},  {18, "iq3_xxs", 256, 98}, {19, "iq1_s", 256, 50},
    {20, "iq4_nl", 32, 18},   {21, "iq3_s", 256, 110},  {22, "iq2_s", 256, 82},
    {23, "iq4_xs", 256, 136}, {24, "i8", 1, 1},         {25, "i16", 1, 2},
    {26, "i32", 1, 4},        {27, "i64", 1, 8},        {28, "f64", 1, 8},
    {29, "iq1_m", 256, 56},   {30, "bf16", 1, 2},       {31, "q4_0_4_4", 32, 18},
    {32, "q4_0_4_8", 32, 18}, {33, "q4_0_8_8", 32, 18}, {34, "tq1_0", 256, 54},
    {35, "tq2_0", 256, 66},   {39, "mxfp4", 32, 17},    {40, "nvfp4", 64, 36},
    {41, "q1_0", 128, 18},
};

}  // namespace

const TensorType* find_tensor_type(uint32_t id) {
  for (const TensorType& type : tensor_types) {
    if (type.id == id) return &type;
  }
  return nullptr;
}

const TensorType* find_tensor_type(DType dtype) {
  for (const TensorType& type : tensor_types) {
    if (type.name == to_string(dtype)) return &type;
  }
  return nullptr;
}

size_t fixed_size(GgufValue::Type type) {
  constexpr size_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
  return sizes[static_cast<uint32_t>(type)];
}

uint32_t alignment_of(const GgufMetadata& metadata) {
  const GgufValue value = metadata["general.alignment"];
  const auto alignment = value.value_or<uint32_t>(32);
  if (!std::has_single_bit(alignment) || alignment > max_alignment) {
    value.reject(message("must be a power of two up to {}, not {}", max_alignment, alignment));
  }
  return alignment;
}

}  // namespace weft::gguf
