#pragma once

#include <algorithm>

#include "weft/generate/generator.h"

namespace weft::test {

/// A user's model, with no cache: its logits depend on the position alone.
class FixedModel : public LanguageModel {
 public:
  /// Positions past the last row repeat it.
  explicit FixedModel(std::vector<std::vector<float>> rows, Device device = Device::cpu())
      : rows_(std::move(rows)), device_(std::move(device)) {}

  int64_t context_length() const override { return 64; }
  int64_t vocab_size() const override { return std::ssize(rows_.front()); }
  Device device() const override { return device_; }
  Tensor logits(const Tensor& ids, const Tensor& /*mask*/) const override {
    std::vector<float> values;
    for (int64_t t = 0; t < ids.size(1); ++t) {
      const auto& row = rows_[std::min<size_t>(t, rows_.size() - 1)];
      values.insert(values.end(), row.begin(), row.end());
    }
    return Tensor::from(values, {1, ids.size(1), vocab_size()});
  }

 private:
  std::vector<std::vector<float>> rows_;
  Device device_;
};

}  // namespace weft::test
