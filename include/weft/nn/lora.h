// Low-rank adaptation (Hu et al., 2021) of a Linear. See Linear::adapt().
#pragma once

#include <cstdint>
#include <vector>

#include "weft/nn/module.h"
#include "weft/ops/linear.h"

namespace weft::nn {

/// Adds alpha / rank × up · down to the rows of a weight from `first_row` on.
struct LoraPart {
  int64_t rank() const { return down.size(0); }

  Tensor down;  ///< A (rank, in)
  Tensor up;    ///< B (rows, rank)
  double alpha = 1;
  int64_t first_row = 0;
};

/// The parts of one layer, stacked so that any number of them costs two products. Its parameters
/// are f32: "down" (total rank, in), and "up" (out, total rank), which stays zero between parts.
class Lora : public Module {
 public:
  Lora();

  /// Views of the parameters, outside any graph.
  std::vector<LoraPart> parts() const;
  /// The rate on the adapter's input, in training mode while its gradients are recorded.
  double dropout() const { return dropout_; }
  /// What it adds to the weight (out, in).
  Tensor weight_change() const;

 private:
  friend class Linear;

  struct Span {
    int64_t first_row, rows, first_rank, rank;
    double alpha;
  };

  void assign(const Tensor& weight, const std::vector<LoraPart>& parts, double dropout);
  /// linear() of the adapted weight.
  Tensor apply(Tensor x, const Tensor& weight, LinearOptions options) const;

  std::vector<Span> spans_;
  Tensor down_, up_;
  Tensor factors_;  // shaped as up_: each part's scale, and zero between parts
  double dropout_ = 0;
};

/// Whether this entry of named_parameters() belongs to a Linear's adapter.
bool is_lora_parameter(const NamedTensor& parameter);

}  // namespace weft::nn
