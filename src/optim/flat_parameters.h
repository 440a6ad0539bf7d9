#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weft/optim/optimizer.h"

namespace weft::optim {

/// What parameters must have in common to share a block.
struct BlockKind {
  std::vector<std::string> moment_names;
  double weight_decay = 0;
  bool has_half_copy = false;

  bool operator==(const BlockKind&) const = default;
};

/// The distinct parameters that are not frozen. Throws unless an optimizer can train them together.
std::vector<nn::NamedTensor> trainable(const Parameters& parameters);

/// Moves leaves into blocks, and lends them gradients and f16 copies for as long as it lives.
class FlatParameters {
 public:
  FlatParameters(const std::vector<nn::NamedTensor>& parameters,
                 const std::function<BlockKind(const nn::NamedTensor&)>& kind_of);

  const std::vector<Block>& blocks() const { return loans_.blocks; }
  /// Throws if a leaf or its gradient was pointed elsewhere, where updates would miss it.
  void check_attached() const;

 private:
  // A member, so that it is also destroyed when the constructor runs out of memory.
  struct Loans {
    ~Loans();
    std::vector<Block> blocks;
  };

  Loans loans_;
};

}  // namespace weft::optim
