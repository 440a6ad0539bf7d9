#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/tensor.h"

namespace weft::nn {

class Module;

struct NamedTensor {
  std::string name;  ///< the path from the root, such as "h.0.mlp.c_fc.weight"
  Tensor tensor;
};

struct NamedModule {
  std::string name;
  Module* module = nullptr;
};

/// The base of layers and models: a tree of named tensors.
///
/// A subclass keeps its tensors and layers as members, and registers them in its constructor. The
/// module refers to those members, so it is neither copied nor moved. Parameters are tied by giving
/// two members the same Tensor; they are then listed once, under the first name.
class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// This module's own parameters, then each child's, in the order of registration.
  std::vector<NamedTensor> named_parameters() const;
  std::vector<Tensor> parameters() const;
  /// State that is saved with the parameters but not learned, such as running means.
  std::vector<NamedTensor> named_buffers() const;
  const std::vector<NamedModule>& children() const { return children_; }
  /// The number of elements in all parameters, frozen ones included.
  int64_t parameter_count() const;

  /// Sets the mode of this module and all below it. A new module is in training mode.
  void train(bool training = true);
  void eval() { train(false); }
  bool is_training() const { return training_; }

  /// Stops, or starts, gradients for every parameter here and below. Quantized ones never train.
  void freeze();
  void unfreeze();

  /// Moves all parameters and buffers; every handle to them follows.
  void to(const Device& device);

 protected:
  /// A member that holds no tensor, such as an absent bias, is left out of every list. Any other
  /// parameter now requires gradients. Names are unique within a module.
  void add_parameter(std::string name, Tensor& member);
  void add_buffer(std::string name, Tensor& member);
  void add_child(std::string name, Module& member);

 private:
  enum class Role { parameter, buffer };
  struct Slot {
    std::string name;
    Tensor* member;
    Role role;
  };

  void check_name(const std::string& name) const;
  void collect(Role role, const std::string& prefix, std::vector<Slot>& slots) const;
  std::vector<NamedTensor> distinct(Role role) const;

  std::vector<Slot> slots_;
  std::vector<NamedModule> children_;
  bool training_ = true;
};

}  // namespace weft::nn
