#include "backend/cpu/byte_formulas.h"

#include <algorithm>
#include <array>

#include "backend/cpu/primitives.h"
#include "backend/cpu/thread_pool.h"

namespace weft::cpu {
namespace {

bool is_dense_bytes(const Tensor& x) {
  return (x.dtype() == DType::u8 || x.dtype() == DType::boolean) && x.is_contiguous();
}

bool is_byte_operand(const Operand& operand) {
  if (operand.tensor.defined()) return is_dense_bytes(operand.tensor);
  return operand.is_integer && operand.integer_bits <= UINT8_MAX;
}

bool is_flag_operand(const Operand& operand) {
  const Tensor& x = operand.tensor;
  return x.defined() ? x.dtype() == DType::boolean : operand.integer_bits <= 1;
}

bool gives_flags(Formula formula, std::span<const Operand> inputs) {
  const auto is_among = [&](std::initializer_list<Formula> formulas) {
    return std::ranges::find(formulas, formula) != formulas.end();
  };
  return is_among({Formula::equal, Formula::not_equal, Formula::less, Formula::less_equal}) ||
         (is_among({Formula::bitwise_and, Formula::bitwise_or, Formula::bitwise_xor}) &&
          std::ranges::all_of(inputs, is_flag_operand));
}

}  // namespace

bool elementwise_on_bytes(Formula formula, std::span<const Operand> inputs, const Tensor& out) {
  if (!is_dense_bytes(out) || !std::ranges::all_of(inputs, is_byte_operand)) return false;
  if (out.dtype() == DType::boolean && !gives_flags(formula, inputs)) return false;
  simd_primitives();  // reads WEFT_CPU_SIMD
  const FormulaLoop<uint8_t> loop = dispatched_formula<uint8_t>(formula);
  if (loop == nullptr) return false;

  // A number is a row that every piece reads from its start.
  constexpr int64_t piece = 4 * chunk_size;
  std::array<std::array<uint8_t, piece>, 2> numbers;
  std::array<const uint8_t*, 2> firsts{};
  std::array<int64_t, 2> strides{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& x = inputs[i].tensor;
    if (!x.defined()) numbers[i].fill(inputs[i].integer_bits);
    firsts[i] = x.defined() ? host_pointer<uint8_t>(x) : numbers[i].data();
    strides[i] = x.defined() ? 1 : 0;
  }
  auto* const results = host_pointer<uint8_t>(out);
  const int64_t total = out.numel();
  parallel_ranges(ceil_div(total, piece), chunk_size, [&](int64_t begin, int64_t end) {
    for (int64_t start = begin * piece; start < end * piece; start += piece) {
      loop(firsts[0] + start * strides[0], firsts[1] + start * strides[1], nullptr, results + start,
           std::min(piece, total - start));
    }
  });
  return true;
}

}  // namespace weft::cpu
