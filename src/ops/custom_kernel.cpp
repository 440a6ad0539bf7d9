#include "weft/custom_kernel.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/program_kernel_args.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"

namespace weft {

using namespace ops;

namespace {

void check_wgsl_name(std::string_view kernel, std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_word)) {
    fail<ArgumentError>(kernel, "'{}' is not a name: a letter, then letters, digits and _", name);
  }
}

void check_kernel_call(const KernelDefinition& kernel, const Tensors& inputs,
                       const KernelCall& call) {
  if (inputs.size() != kernel.inputs.size() || call.outputs.size() != kernel.outputs.size()) {
    fail<ArgumentError>(kernel.name, "it has {} inputs and {} outputs, not {} and {}",
                        kernel.inputs.size(), kernel.outputs.size(), inputs.size(),
                        call.outputs.size());
  }
  if (std::ranges::min(call.grid) < 0)
    fail<ArgumentError>(kernel.name, "the grid has a negative size");
  for (const auto& [name, value] : call.defines) check_wgsl_name(kernel.name, name);
  for (const auto& [name, value] : call.parameters) {
    check_wgsl_name(kernel.name, name);
    const int64_t* integer = std::get_if<int64_t>(&value);
    if (integer != nullptr && (*integer < INT32_MIN || *integer > UINT32_MAX)) {
      fail<ArgumentError>(kernel.name, "the parameter {} is {}, which 32 bits cannot hold", name,
                          *integer);
    }
  }
}

Device device_of_call(std::string_view kernel, const Tensors& inputs, const KernelCall& call) {
  std::optional<Device> device = call.device;
  for (const Tensor& input : inputs) {
    if (!input.defined()) continue;
    if (!device) device = input.device();
    if (input.device() != *device) {
      fail<ArgumentError>(kernel, "it runs on {}, but an input is on {}", device->info().id,
                          input.device().info().id);
    }
  }
  if (!device) fail<ArgumentError>(kernel, "a call without inputs must name its device");
  return *device;
}

/// Autograd holds its name for an op only as a view, so the kernel's own would not last.
constexpr std::string_view custom_kernel_op = "custom kernel";

void give_kernel_gradients(const std::shared_ptr<const KernelDefinition>& kernel,
                           const KernelCall& call, size_t output, Backward& pass) {
  if (!kernel->gradient) fail<UnsupportedError>(kernel->name, "the kernel has no gradient");
  Tensors inputs;
  Tensors outputs;
  Tensors output_gradients;
  for (int i = 0; i < pass.input_count(); ++i) inputs.push_back(pass.saved(i));
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    outputs.push_back(pass.saved(static_cast<int>(inputs.size() + i)));
    output_gradients.push_back(i == output ? pass.gradient() : zeros_like(outputs.back()));
  }
  // The other outputs were saved without their place in the graph.
  if (outputs.size() > 1 && Backward::is_differentiated())
    outputs = CustomKernel(*kernel)(inputs, call);
  const Tensors found = kernel->gradient(inputs, outputs, output_gradients, call);
  if (found.size() != inputs.size()) {
    fail<ArgumentError>(kernel->name, "its gradient gives {} tensors for {} inputs", found.size(),
                        inputs.size());
  }
  for (int i = 0; i < pass.input_count(); ++i) pass.give(i, found[i]);
}

}  // namespace

CustomKernel::CustomKernel(KernelDefinition definition) {
  check_wgsl_name("custom kernel", definition.name);
  if (definition.outputs.empty()) fail<ArgumentError>(definition.name, "a kernel needs an output");
  std::set<std::string_view> names;
  for (const auto* list : {&definition.inputs, &definition.outputs}) {
    for (const std::string& name : *list) {
      check_wgsl_name(definition.name, name);
      if (!names.insert(name).second)
        fail<ArgumentError>(definition.name, "two tensors are named {}", name);
    }
  }
  definition_ = std::make_shared<const KernelDefinition>(std::move(definition));
}

Tensors CustomKernel::operator()(const Tensors& inputs, const KernelCall& call) const {
  const KernelDefinition& kernel = *definition_;
  check_kernel_call(kernel, inputs, call);
  const Device device = device_of_call(kernel.name, inputs, call);
  Tensors outputs;
  Tensors detached;
  for (const KernelOutput& output : call.outputs) {
    check_not_quantized(kernel.name, output.dtype);
    outputs.push_back(Tensor::empty(output.shape, output.dtype, device));
    if (output.fill) view::fill(outputs.back(), *output.fill);
  }
  for (const Tensor& input : inputs) detached.push_back(input.defined() ? detach(input) : input);
  {
    const NoGrad unrecorded;
    device.backend().shader({kernel, call, detached, outputs});
  }
  if (std::ranges::none_of(inputs, autograd::is_tracked)) return outputs;

  for (size_t i = 0; i < outputs.size(); ++i) {
    Tensors saved = inputs;
    for (size_t k = 0; k < outputs.size(); ++k)
      saved.push_back(k == i ? outputs[k] : detach(outputs[k]));
    const auto backward = [definition = definition_, call, i](Backward& pass) {
      give_kernel_gradients(definition, call, i, pass);
    };
    record(outputs[i], {custom_kernel_op, inputs, std::move(saved), backward});
  }
  return outputs;
}

}  // namespace weft
