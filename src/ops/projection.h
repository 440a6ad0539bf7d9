// norm(x) · weightᵀ + bias: what `linear` and `linear_cross_entropy` share.
#pragma once

#include <optional>

#include "ops/norm.h"

namespace weft::ops {

/// The inputs, and saved tensors, that follow those of NormInput.
enum ProjectionInput { input_weight = input_shift + 1, input_bias, projection_inputs };

/// A projection without its tensors, as a backward rule may hold it.
class Projection {
 public:
  /// Checks the arguments, and notes whether mixed precision applies to them.
  Projection(std::string_view op, const Tensor& x, const Tensor& weight,
             const std::optional<NormOptions>& norm, const Tensor& bias);

  static Tensors inputs(const Tensor& x, const Tensor& weight,
                        const std::optional<NormOptions>& norm, const Tensor& bias);

  bool is_mixed() const { return is_mixed_; }
  /// What the product reads, and by default writes.
  DType dtype() const { return dtype_; }
  /// The weight as the product reads it.
  Tensor weight_operand(const Tensor& weight) const;
  /// x, normalised if there is a norm, as (rows, in). With `as_dtype`, in dtype() either way.
  Tensor row_operand(const Tensor& x, const Tensor& gain, const Tensor& shift, bool as_dtype) const;

  /// The projection of inputs(), from plain ops, in f32 or f64.
  Tensor composite(const Tensors& inputs) const;

  /// Whether x or the norm's parameters need the gradient of the rows.
  static bool wants_rows(const Backward& pass);
  /// The dtype to compute it in.
  DType row_gradient_dtype(const Backward& pass) const;
  /// With `for_rows`, returns row_operand() too, which a norm's backward pass makes at little cost.
  Tensor give_row_gradient(Backward& pass, const Tensor& d_rows, bool for_rows = false) const;
  /// row_operand() of what the forward pass saved.
  Tensor saved_rows(const Backward& pass) const;

 private:
  std::optional<NormSettings> norm_;
  bool is_mixed_;
  DType dtype_;
};

/// out = a · b for matrices, or out += a · b.
void product_into(const Tensor& out, const Tensor& a, const Tensor& b, bool accumulate = false);
/// out = a · weight, where a quantized weight is unpacked a run of rows at a time.
void weight_product_into(const Tensor& out, const Tensor& a, const Tensor& weight);
/// The sums (n) of the columns of a matrix, in f32 or f64.
Tensor column_sums(const Tensor& matrix);

}  // namespace weft::ops
