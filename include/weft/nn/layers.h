// Each layer is made either from sizes, with PyTorch's initial values, or from given tensors.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "weft/activation.h"
#include "weft/nn/module.h"
#include "weft/ops/embedding.h"
#include "weft/ops/norm.h"

namespace weft::nn {

/// For the parameters of a new layer.
struct LayerOptions {
  bool bias = true;
  DType dtype = DType::f32;
  Device device = Device::cpu();
};

/// A normalisation of the last axis, which a Linear can fuse with its product.
class Norm : public Module {
 public:
  Tensor operator()(const Tensor& x) const;
  NormOptions options() const { return {weight, bias, epsilon_, kind_}; }

  Tensor weight;  ///< the gain (width); optional
  Tensor bias;    ///< (width); optional

 protected:
  explicit Norm(NormOptions options);

 private:
  double epsilon_;
  NormKind kind_;
};

class LayerNorm : public Norm {
 public:
  explicit LayerNorm(int64_t width, const LayerOptions& options = {}, double epsilon = 1e-5);
  explicit LayerNorm(Tensor gain, Tensor shift = {}, double epsilon = 1e-5);
};

/// Steps that a Linear fuses with its product, in the order that they apply.
struct LinearCall {
  const Norm* norm = nullptr;
  Activation activation = Activation::none;
  bool gated = false;  ///< the result is activation(first half) * second half
  Tensor residual;
  /// The result's dtype. Default: the residual's. Without one, an f16 or quantized weight gives
  /// f16 on a device with matrix units, which take f16 operands. Other narrow weights give f32.
  std::optional<DType> dtype;
};

class Lora;
struct LoraPart;

class Linear : public Module {
 public:
  /// Values from U(-1 / √in, 1 / √in).
  Linear(int64_t in, int64_t out, const LayerOptions& options = {});
  explicit Linear(Tensor matrix, Tensor shift = {});

  /// activation(norm(x) · weightᵀ + bias) + residual, for x (…, in).
  Tensor operator()(const Tensor& x, const LinearCall& call = {}) const;

  /// Copies the parts into a trainable adapter (see lora.h), in place of any earlier one. No parts
  /// leave none. The weight may have any dtype, and is not frozen by this.
  void adapt(const std::vector<LoraPart>& parts, double dropout = 0);
  /// Null without an adapter.
  Lora* lora() const;
  /// Adds the adapter, if any, to the weight and removes it. A quantized weight becomes f32.
  void merge_lora();

  Tensor weight;  ///< (out, in)
  Tensor bias;    ///< (out); optional

 private:
  std::shared_ptr<Lora> lora_;
};

class Embedding : public Module {
 public:
  /// Values from N(0, 1).
  Embedding(int64_t rows, int64_t width, const LayerOptions& options = {});
  explicit Embedding(Tensor table);

  /// The rows (…, width) that ids (…) name. A 16-bit or quantized table gives f32 by default.
  Tensor operator()(const Tensor& ids, EmbeddingOptions options = {}) const;

  Tensor weight;  ///< (rows, width)
};

}  // namespace weft::nn
