#include "weft/nn/module.h"

#include <algorithm>
#include <unordered_set>

#include "core/fail.h"
#include "core/view.h"
#include "weft/autograd.h"

namespace weft::nn {
namespace {

bool is_or_contains(const Module& root, const Module& module) {
  return &root == &module || std::ranges::any_of(root.children(), [&](const NamedModule& child) {
    return is_or_contains(*child.module, module);
  });
}

}  // namespace

void Module::collect(Role role, const std::string& prefix, std::vector<Slot>& slots) const {
  for (const Slot& slot : slots_) {
    if (slot.role == role && slot.member->defined()) {
      slots.push_back({prefix + slot.name, slot.member, role});
    }
  }
  for (const NamedModule& child : children_) {
    child.module->collect(role, prefix + child.name + ".", slots);
  }
}

std::vector<NamedTensor> Module::distinct(Role role) const {
  std::vector<Slot> slots;
  collect(role, "", slots);
  std::vector<NamedTensor> tensors;
  std::unordered_set<const TensorImpl*> listed;
  for (Slot& slot : slots) {
    if (listed.insert(&slot.member->impl()).second) {
      tensors.push_back({std::move(slot.name), *slot.member});
    }
  }
  return tensors;
}

std::vector<NamedTensor> Module::named_parameters() const { return distinct(Role::parameter); }
std::vector<NamedTensor> Module::named_buffers() const { return distinct(Role::buffer); }

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> tensors;
  for (const NamedTensor& parameter : named_parameters()) tensors.push_back(parameter.tensor);
  return tensors;
}

int64_t Module::parameter_count() const {
  int64_t count = 0;
  for (const Tensor& parameter : parameters()) count += parameter.numel();
  return count;
}

void Module::train(bool training) {
  training_ = training;
  for (const NamedModule& child : children_) child.module->train(training);
}

void Module::freeze() {
  for (const Tensor& parameter : parameters()) set_requires_grad(parameter, false);
}

void Module::unfreeze() {
  for (const Tensor& parameter : parameters()) {
    set_requires_grad(parameter, !is_quantized(parameter.dtype()));
  }
}

void Module::to(const Device& device) {
  // Copies come first, so that running out of memory leaves the module where it was.
  std::vector<std::pair<Tensor, Tensor>> moves;
  for (const Role role : {Role::parameter, Role::buffer}) {
    for (const auto& [name, tensor] : distinct(role)) {
      if (tensor.device() != device) moves.emplace_back(tensor, view::to_device(tensor, device));
    }
  }
  for (const auto& [tensor, copy] : moves) set_data(tensor, copy);
}

void Module::check_name(const std::string& name) const {
  if (name.empty()) fail<ArgumentError>("module", "a name is empty");
  const auto has_name = [&](const auto& entry) { return entry.name == name; };
  if (std::ranges::any_of(slots_, has_name) || std::ranges::any_of(children_, has_name)) {
    fail<ArgumentError>("module", "the name '{}' is taken", name);
  }
}

void Module::add_parameter(std::string name, Tensor& member) {
  check_name(name);
  if (member.defined() && !is_quantized(member.dtype())) set_requires_grad(member);
  slots_.push_back({std::move(name), &member, Role::parameter});
}

void Module::add_buffer(std::string name, Tensor& member) {
  check_name(name);
  slots_.push_back({std::move(name), &member, Role::buffer});
}

void Module::add_child(std::string name, Module& member) {
  check_name(name);
  if (is_or_contains(member, *this)) {
    fail<ArgumentError>("module", "adding '{}' would make a module its own child", name);
  }
  children_.push_back({std::move(name), &member});
}

}  // namespace weft::nn
