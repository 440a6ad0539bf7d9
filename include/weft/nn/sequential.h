#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "weft/autograd.h"
#include "weft/nn/module.h"

namespace weft::nn {

/// A module that can be called with one tensor, and returns one.
template <class L>
concept Layer = std::derived_from<L, Module> && requires(L& layer, const Tensor& x) {
  { layer(x) } -> std::convertible_to<Tensor>;
};

/// Owns layers, named "0", "1" and so on, and applies them in order.
class Sequential : public Module {
 public:
  /// Makes a layer from the arguments and appends it, in this module's mode. Returns *this.
  template <Layer L, class... Args>
  Sequential& add(Args&&... arguments) {
    return add(std::make_shared<L>(std::forward<Args>(arguments)...));
  }
  /// Appends a layer that exists. One that is added twice shares its parameters.
  template <Layer L>
  Sequential& add(std::shared_ptr<L> layer) {
    L* const called = layer.get();
    return append(std::move(layer), [called](const Tensor& x) -> Tensor { return (*called)(x); });
  }
  /// Appends a function as a Lambda.
  Sequential& add(UnaryFunction function);

  Tensor operator()(const Tensor& x) const;

  size_t size() const { return stages_.size(); }
  /// Throws IndexError past the end, and ArgumentError if the layer there is not an L.
  template <std::derived_from<Module> L = Module>
  L& at(size_t index) const {
    auto* const layer = dynamic_cast<L*>(&module_at(index));
    if (layer == nullptr) throw_wrong_type(index);
    return *layer;
  }

 private:
  struct Stage {
    std::shared_ptr<Module> module;
    UnaryFunction call;
  };

  Sequential& append(std::shared_ptr<Module> module, UnaryFunction call);
  Module& module_at(size_t index) const;
  [[noreturn]] static void throw_wrong_type(size_t index);

  std::vector<Stage> stages_;
};

}  // namespace weft::nn
