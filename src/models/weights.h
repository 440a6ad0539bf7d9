// Where a model's constructor gets its parameters: from a checkpoint, or new.
#pragma once

#include <map>
#include <set>
#include <span>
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
  /// transformers stores this matrix's transpose.
  bool transposed = false;
};

/// Whether keys and values that weights of this dtype project are cached in f16, and not in f32.
inline bool has_half_cache(DType weights) { return weights == DType::f16 || is_quantized(weights); }

/// Of a contiguous f16 tensor on the CPU.
bool has_f16_infinity(const Tensor& halves);

class WeightSource {
 public:
  virtual ~WeightSource() = default;

  virtual const Device& device() const = 0;
  /// Tensors that differ only in their first axis, with each run of neighbours of one dtype joined
  /// along it. The results are contiguous, and on device().
  virtual std::vector<Tensor> get_stacked(std::span<const WeightSpec> specs) const = 0;
  Tensor get(const WeightSpec& spec) const { return get_stacked({&spec, 1}).front(); }
};

class RandomWeights final : public WeightSource {
 public:
  RandomWeights(uint64_t seed, const Device& device) : generator_(seed, device) {}

  const Device& device() const override { return generator_.device(); }
  std::vector<Tensor> get_stacked(std::span<const WeightSpec> specs) const override;

 private:
  Generator generator_;
};

/// A checkpoint in any file format, under transformers' names. A format lists its tensors and reads
/// their rows. This class checks them, converts them on the CPU as LoadOptions say, and fills the
/// device's tensors a few megabytes at a time, so nothing is ever held twice.
class StoredWeights : public WeightSource {
 public:
  /// A stored tensor, as a model asks for it.
  struct Part {
    std::string name;
    const TensorInfo* info;
    bool transposed;
    Shape shape;  ///< in the model
    DType dtype;
  };

  const Device& device() const override { return options_.device; }
  std::vector<Tensor> get_stacked(std::span<const WeightSpec> specs) const override;

  /// Stands for the file or model in errors.
  const std::string& name() const { return name_; }
  /// From now on, names in the file may start with this too.
  void allow_prefix(std::string prefix) { prefix_ = std::move(prefix); }
  /// Null if there is no such tensor.
  const TensorInfo* find(const std::string& name) const;

  /// A vector of settings. It is not uploaded, since the web could not wait to read it back.
  std::vector<double> values_of(const std::string& name, int64_t count) const;

  /// Lets a tied head be stored under either name or both. False, after a warning, if the file has
  /// both with different values: transformers then leaves them untied.
  bool tie(const std::string& embedding, const std::string& head);

  /// The names, without the prefix, that nothing has asked for.
  std::vector<std::string> unused() const;
  /// Throws FormatError if a tensor of a block or of the head is unused, since the config then
  /// describes another model, and warns of others. Names with one of the `skipped` ends may remain.
  void check_unused(std::string_view block_prefix,
                    std::initializer_list<std::string_view> skipped) const;

  /// From now on get_stacked() adds what it is asked for to `parts`, and its matrices have no
  /// values. Building a model then checks a checkpoint of any size without loading it.
  void rehearse(std::vector<Part>& parts) { rehearsed_ = &parts; }
  /// Rows of the part's shape, where read_rows() gives them, in the stored dtype.
  Tensor rows_of(const Part& part, int64_t first, int64_t count) const;

 protected:
  /// `tensors` have transformers' names, and the shapes that the file gives them. Throws
  /// UnsupportedError for a dtype that `options` may not ask for.
  StoredWeights(std::string name, const std::vector<TensorInfo>& tensors, LoadOptions options);

  /// `count` entries of the first axis from `first`, on the CPU or on device(), in the stored
  /// dtype. Map the file where that is possible: the result is dropped once it is copied, or else
  /// kept as the weight.
  virtual Tensor read_rows(const TensorInfo& tensor, int64_t first, int64_t count) const = 0;
  /// False if the format stores every matrix as (out, in), whatever WeightSpec::transposed says.
  virtual bool keeps_transposes() const { return true; }
  /// What errors call a tensor.
  virtual std::string name_in_file(const std::string& name) const { return name; }

 private:
  Part plan(const WeightSpec& spec) const;
  Tensor assemble(std::span<const Part> parts) const;
  /// False if a value would overflow on its way to f16.
  bool fill_rows(const Tensor& destination, int64_t first_row, const Part& part) const;
  bool same_values(const TensorInfo& a, const TensorInfo& b) const;

  std::string name_;
  std::map<std::string, TensorInfo> tensors_;
  LoadOptions options_;
  std::string prefix_;
  std::map<std::string, std::string> aliases_;
  mutable std::set<std::string> used_;
  std::vector<Part>* rehearsed_ = nullptr;
};

class SafetensorsWeights final : public StoredWeights {
 public:
  SafetensorsWeights(Safetensors file, const LoadOptions& options)
      : StoredWeights(file.name(), file.tensors(), options), file_(std::move(file)) {}

  const Safetensors& file() const { return file_; }

 private:
  Tensor read_rows(const TensorInfo& tensor, int64_t first, int64_t count) const override {
    return file_.read_rows(tensor.name, first, count);
  }

  Safetensors file_;
};

}  // namespace weft
