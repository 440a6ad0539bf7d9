#include "optim/flat_parameters.h"

#include <algorithm>
#include <limits>
#include <set>

#include "autograd/graph.h"
#include "core/fail.h"
#include "core/view.h"
#include "weft/ops/creation.h"
#include "weft/ops/precision.h"

namespace weft::optim {
namespace {

// In elements: GPU kernels load 16 bytes at once, which is eight of f16.
constexpr int64_t alignment = 8;

struct Plan {
  BlockKind kind;
  std::vector<Block::Member> members;
  int64_t size = 0;
};

int64_t block_capacity(const Tensor& parameter) {
  for (const auto& [name, bytes] : parameter.device().info().limits) {
    if (name == "max_binding_bytes") {
      return static_cast<int64_t>(bytes / byte_size(parameter.dtype()));
    }
  }
  return std::numeric_limits<int64_t>::max();
}

/// Each parameter joins the first block of its kind with room. An oversized one gets its own.
std::vector<Plan> plan_blocks(const std::vector<nn::NamedTensor>& parameters,
                              const std::function<BlockKind(const nn::NamedTensor&)>& kind_of) {
  const int64_t capacity = block_capacity(parameters.front().tensor);
  std::vector<Plan> plans;
  for (const nn::NamedTensor& parameter : parameters) {
    const BlockKind kind = kind_of(parameter);
    const int64_t size = (parameter.tensor.numel() + alignment - 1) / alignment * alignment;
    auto plan = std::ranges::find_if(plans, [&](const Plan& candidate) {
      return candidate.kind == kind && candidate.size + size <= capacity;
    });
    if (plan == plans.end()) plan = plans.insert(plan, {kind});
    plan->members.push_back({parameter, plan->size});
    plan->size += size;
  }
  return plans;
}

Block gather_parameters(const Plan& plan) {
  const Tensor& first = plan.members.front().parameter.tensor;
  Block block{.members = plan.members,
              .parameters = zeros({plan.size}, first.dtype(), first.device()),
              .moment_names = plan.kind.moment_names,
              .weight_decay = plan.kind.weight_decay};
  for (const Block::Member& member : block.members) {
    const Tensor& leaf = member.parameter.tensor;
    const Tensor place = member.view_of(block.parameters);
    view::copy(leaf, place);
    set_data(leaf, place);
    set_grad(leaf, {});
    set_half_copy(leaf, {});
  }
  return block;
}

void add_buffers(Block& block, bool has_half_copy) {
  block.gradients = zeros_like(block.parameters);
  block.moments.resize(block.moment_names.size());
  for (Tensor& moment : block.moments) moment = zeros_like(block.parameters);
  if (has_half_copy) block.half_copy = view::contiguous(block.parameters, DType::f16);
  for (const Block::Member& member : block.members) {
    set_grad(member.parameter.tensor, member.view_of(block.gradients));
    if (has_half_copy) set_half_copy(member.parameter.tensor, member.view_of(block.half_copy));
  }
}

bool is_in(const Tensor& part, const Tensor& buffer) {
  return part.defined() && buffer.defined() && part.shares_memory_with(buffer);
}

}  // namespace

Parameters::Parameters(const std::vector<Tensor>& tensors) {
  for (const Tensor& tensor : tensors) list.push_back({std::to_string(list.size()), tensor});
}

Tensor Block::Member::view_of(const Tensor& buffer) const {
  const Tensor& leaf = parameter.tensor;
  return view::reshape(view::narrow(buffer, 0, offset, leaf.numel()), leaf.shape());
}

std::vector<nn::NamedTensor> trainable(const Parameters& parameters) {
  constexpr std::string_view where = "optimizer";
  std::vector<nn::NamedTensor> kept;
  std::set<const TensorImpl*> listed;
  std::set<std::string_view> names;
  for (const auto& [name, tensor] : parameters.list) {
    if (!tensor.defined()) fail<ArgumentError>(where, "'{}' holds no tensor", name);
    if (!is_leaf(tensor)) fail<ArgumentError>(where, "'{}' is an op's result, not a leaf", name);
    if (!requires_grad(tensor) || tensor.numel() == 0) continue;
    if (!listed.insert(&tensor.impl()).second) continue;
    if (!names.insert(name).second) fail<ArgumentError>(where, "two are named '{}'", name);
    if (tensor.dtype() != DType::f32 && tensor.dtype() != DType::f64) {
      fail<UnsupportedError>(where, "'{}' is {}; train f32 weights, with mixed_precision for speed",
                             name, tensor.dtype());
    }
    kept.push_back({name, tensor});
    const auto& [first_name, first] = kept.front();
    if (tensor.dtype() != first.dtype() || tensor.device() != first.device()) {
      fail<ArgumentError>(where, "parameters need one dtype and device: '{}' is {} and '{}' is {}",
                          first_name, describe(first), name, describe(tensor));
    }
  }
  if (kept.empty()) fail<ArgumentError>(where, "no parameter requires a gradient");
  return kept;
}

FlatParameters::FlatParameters(const std::vector<nn::NamedTensor>& parameters,
                               const std::function<BlockKind(const nn::NamedTensor&)>& kind_of) {
  const std::vector<Plan> plans = plan_blocks(parameters, kind_of);
  // The old memory goes before gradients and moments come, so the move never sets the peak.
  for (const Plan& plan : plans) {
    loans_.blocks.push_back(gather_parameters(plan));
    parameters.front().tensor.device().release_cached_memory();
  }
  for (size_t i = 0; i < plans.size(); ++i) {
    add_buffers(loans_.blocks[i], plans[i].kind.has_half_copy);
  }
}

FlatParameters::Loans::~Loans() {
  for (const Block& block : blocks) {
    for (const Block::Member& member : block.members) {
      // A later optimizer may have lent its own since.
      GradSlot& slot = autograd::slot_of(member.parameter.tensor);
      if (is_in(slot.grad, block.gradients)) slot.grad = {};
      if (is_in(slot.half_copy, block.half_copy)) slot.half_copy = {};
    }
  }
}

void FlatParameters::check_attached() const {
  for (const Block& block : blocks()) {
    for (const Block::Member& member : block.members) {
      const auto& [name, leaf] = member.parameter;
      if (!is_in(leaf, block.parameters) || !is_in(grad(leaf), block.gradients)) {
        fail<ArgumentError>("optimizer",
                            "'{}' has left this optimizer, by a move to another device, set_data, "
                            "set_grad or a newer optimizer; make a new one",
                            name);
      }
    }
  }
}

}  // namespace weft::optim
