// The built-in optimizers. Each follows the formula of its namesake in torch.optim.
#pragma once

#include "weft/optim/optimizer.h"

namespace weft::optim {

struct SgdOptions {
  double momentum = 0;
  bool nesterov = false;  ///< needs momentum
};

/// Weight decay is added to the gradient.
class Sgd : public Optimizer {
 public:
  explicit Sgd(const Parameters& parameters, const Options& options = {},
               const SgdOptions& rule = {});

 private:
  void update(const Block& block, const StepValues& values) override;

  SgdOptions rule_;
};

struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

/// Weight decay is added to the gradient.
class Adam : public Optimizer {
 public:
  explicit Adam(const Parameters& parameters, const Options& options = {},
                const AdamOptions& rule = {});

 private:
  void update(const Block& block, const StepValues& values) override;
  bool writes_half_copy(const Block& /*block*/) const override { return true; }

  AdamOptions rule_;
};

/// Weight decay multiplies the weights by 1 - rate · decay.
class AdamW : public Optimizer {
 public:
  explicit AdamW(const Parameters& parameters, const Options& options = {},
                 const AdamOptions& rule = {});

 private:
  void update(const Block& block, const StepValues& values) override;
  bool writes_half_copy(const Block& /*block*/) const override { return true; }

  AdamOptions rule_;
};

/// What multiplies Muon's learning rate for a matrix (rows, columns).
enum class MuonScale {
  match_adamw,  ///< 0.2 · √max(rows, columns), so that AdamW's rate and decay suit it
  original,     ///< √max(1, rows / columns)
};

struct MuonOptions {
  double momentum = 0.95;
  bool nesterov = true;
  int iterations = 5;  ///< of Newton-Schulz
  MuonScale scale = MuonScale::match_adamw;
  /// Which parameters with two axes or more are hidden matrices; axes after the first count as
  /// one. Default: all but those with "wte", "wpe", "embed" or "head" in their names.
  ParameterFilter is_hidden;
  AdamOptions adamw;  ///< for the other parameters
};

/// Orthogonalised momentum for hidden matrices, and AdamW for the rest. Decay is as in AdamW.
class Muon : public Optimizer {
 public:
  explicit Muon(const Parameters& parameters, const Options& options = {},
                const MuonOptions& rule = {});

 private:
  void update(const Block& block, const StepValues& values) override;
  bool writes_half_copy(const Block& block) const override;

  MuonOptions rule_;
};

}  // namespace weft::optim
