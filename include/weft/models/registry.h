// Your own architectures, under names that work wherever Weft's do.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/models/create.h"
#include "weft/nn/state.h"

namespace weft {

/// Weft's own, and then the registered ones.
std::vector<std::string> architecture_names();

/// A setting as a number, or `fallback` if it is not given. Throws ArgumentError.
double number_setting(const ModelSizes& sizes, const std::string& key, double fallback);

// For register_architecture().
namespace detail {

using ModelFactory =
    std::function<std::unique_ptr<Transformer>(const ModelSizes&, const Device&, uint64_t seed)>;

void add_architecture(std::string name, std::vector<std::string> settings, ModelFactory create);
std::string registered_config_json(std::string_view name, const ModelSizes& sizes);

template <class Model>
class Registered final : public Model {
 public:
  template <class... Args>
  Registered(std::string name, const ModelSizes& sizes, const Args&... args)
      : Model(sizes, args...), name_(std::move(name)), sizes_(sizes) {}

  std::string architecture() const override { return name_; }
  int64_t context_length() const override { return sizes_.context_length; }
  int64_t vocab_size() const override { return sizes_.vocab_size; }
  std::string config_json() const override { return registered_config_json(name_, sizes_); }
  std::vector<nn::NamedTensor> stored_tensors() const override { return nn::state(*this); }

 private:
  std::string name_;
  ModelSizes sizes_;
};

}  // namespace detail

/// From now on, create_model() builds `name` as Model(sizes, device, seed, extra...), with layers
/// drawing their values from the seed. `settings` are the keys that it may find in the sizes.
///
/// Model is a Transformer that is not final. It needs only run_blocks(), final_norm() and head():
/// Weft saves its sizes, settings, parameters and buffers, and load_model() builds it again.
///
/// A name has up to 64 letters, digits, '-', '_' and '.', and so has a key, without '-'. Throws
/// ArgumentError for any other, and for a name that is taken.
template <class Model, class... Extra>
void register_architecture(const std::string& name, std::vector<std::string> settings = {},
                           const Extra&... extra) {
  const auto create = [name, extra...](const ModelSizes& sizes, const Device& device,
                                       uint64_t seed) {
    return std::make_unique<detail::Registered<Model>>(name, sizes, device, seed, extra...);
  };
  detail::add_architecture(name, std::move(settings), create);
}

}  // namespace weft
