#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/weights.h"

namespace weft {

struct StackSpec {
  struct Part {
    std::string name;  ///< "q" stands for the module "q_proj"
    int64_t rows;
  };
  std::vector<Part> parts;
  int64_t in;
  bool bias;
  double deviation;  ///< of new weights
};

/// Projections of one input, such as Q, K and V. Neighbours of one dtype share an nn::Linear, and
/// so one product. That is all of them, unless a quantized file mixes types.
class StackedLinear {
 public:
  /// `path` is the parent module's name in the files.
  StackedLinear(const StackSpec& spec, const std::string& path, const WeightSource& weights);

  /// What one nn::Linear of all the rows would give. A gated call needs two parts of one size, and
  /// only a single part takes a residual.
  Tensor operator()(const Tensor& x, const nn::LinearCall& call) const;
  /// Each part's result, without joining any.
  std::vector<Tensor> parts(const Tensor& x, const nn::LinearCall& call) const;

  /// Named after their parts: "qkv_proj", or "qk_proj" and "v_proj".
  const std::vector<nn::NamedModule>& modules() const { return modules_; }
  /// Their names start with the path.
  const std::vector<NamedProjection>& projections() const { return projections_; }

 private:
  std::vector<std::unique_ptr<nn::Linear>> layers_;
  std::vector<nn::NamedModule> modules_;
  std::vector<NamedProjection> projections_;
};

/// A model's parameters with each stack cut into its projections(). The others' names get the
/// prefix, apart from "lm_head.weight".
std::vector<nn::NamedTensor> unstacked_parameters(const Transformer& model,
                                                  const std::string& prefix);

}  // namespace weft
