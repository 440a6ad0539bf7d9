// Where a model's constructor gets its parameters: from a checkpoint, or new.
#pragma once

#include <set>
#include <string>

#include "weft/io/safetensors.h"
#include "weft/models/load.h"
#include "weft/random.h"

namespace weft {

struct WeightSpec {
  std::string name;
  Shape shape;
  /// Of a new tensor's values.
  double mean = 0, deviation = 0;
  /// Files hold this matrix's transpose.
  bool transposed = false;
};

class WeightSource {
 public:
  virtual ~WeightSource() = default;
  /// A contiguous tensor on the model's device.
  virtual Tensor get(const WeightSpec& spec) const = 0;
};

class RandomWeights final : public WeightSource {
 public:
  RandomWeights(uint64_t seed, const Device& device) : generator_(seed, device) {}
  Tensor get(const WeightSpec& spec) const override;

 private:
  Generator generator_;
};

/// Converts tensor by tensor on the CPU, so a GPU never holds more than the result.
class StoredWeights final : public WeightSource {
 public:
  /// Names in the file may start with `optional_prefix`.
  StoredWeights(const ModelFiles& files, LoadOptions options, std::string optional_prefix);
  Tensor get(const WeightSpec& spec) const override;

  /// Lets a tied head be stored under either name or both. False, after a warning, if the file has
  /// both with different values: transformers then leaves them untied.
  bool tie(const std::string& embedding, const std::string& head);

  /// The names, without the prefix, that nothing has asked for.
  std::vector<std::string> unused() const;
  const std::string& name() const { return file_.name(); }

 private:
  const TensorInfo* find(const std::string& name) const;
  Tensor convert(const Tensor& stored) const;

  Safetensors file_;
  LoadOptions options_;
  std::string prefix_;
  std::map<std::string, std::string> aliases_;
  mutable std::set<std::string> used_;
};

}  // namespace weft
