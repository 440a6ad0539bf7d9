// Reverse mode. Nodes run in the reverse of the order that they were made, so sums always
// accumulate in one order.
#include "autograd/backward.h"

#include <algorithm>
#include <unordered_map>

#include "autograd/leaf_watch.h"
#include "core/backend.h"
#include "core/deferral.h"
#include "core/fail.h"
#include "core/formulas.h"
#include "core/view.h"

namespace weft {
namespace autograd {
namespace {

thread_local LeafWatch* current_watch = nullptr;

void check_gradient(std::string_view source, const Tensor& gradient, const GradSlot& node) {
  if (gradient.shape() != node.shape) {
    fail<ShapeError>("backward", "{} gives a gradient of shape {} for a tensor of shape {}", source,
                     gradient.shape(), node.shape);
  }
  if (gradient.device() != node.device) {
    fail<ArgumentError>("backward", "{} gives a gradient on {} for a tensor on {}", source,
                        gradient.device().info().id, node.device.info().id);
  }
}

void collect(GradSlot& leaf, const Tensor& gradient) {
  if (!leaf.grad.defined()) {
    // A copy, because later passes add into it and other tensors may share the gradient.
    leaf.grad = fresh_copy(gradient, leaf.dtype);
    return;
  }
  if (is_waiting(leaf.grad)) {  // adding in place would end the fused kernel
    leaf.grad = combine(leaf.grad, gradient, leaf.dtype);
    return;
  }
  if (gradient.numel() == 0) return;
  const bool overlaps = view::may_overlap(gradient, leaf.grad);
  if (overlaps) {
    view::copy(combine(leaf.grad, detach(gradient), leaf.dtype), leaf.grad);
  } else {
    const Operand terms[] = {leaf.grad, gradient};
    leaf.device.backend().elementwise(Formula::add, terms, compute_dtype(leaf.dtype), leaf.grad);
  }
  storage_of(leaf.grad).mark_changed();
}

}  // namespace

/// One walk from an output down to its targets: the given tensors, or else every leaf.
class Pass {
 public:
  Pass(const Tensor& output, const Tensors* targets)
      : root_(output.impl().grad_slot), collects_(targets == nullptr) {
    uint64_t earliest = collects_ ? 0 : UINT64_MAX;
    if (!collects_) {
      for (const Tensor& target : *targets) {
        const GradSlot& node = slot_of(target);
        states_[&node].is_target = true;
        earliest = std::min(earliest, node.order);
      }
    }
    find_nodes(earliest);
    mark_wanted();
  }

  void run(const Tensor& seed, bool retain_graph) {
    check_saved_tensors();
    check_gradient("the seed", seed, *root_);
    if (!wants(root_.get())) return;
    LeafWatch* const watch = collects_ ? current_watch : nullptr;
    // A pass inside a rule does not know whether this one has more for a leaf.
    const ScopedValue<LeafWatch*> unwatched(current_watch, nullptr);
    give(*root_, seed);
    if (!root_->origin) finish_leaf(*root_);
    for (; !nodes_.empty(); nodes_.pop_back()) {
      const std::shared_ptr<GradSlot>& node = nodes_.back();
      State& state = states_[node.get()];
      if (!state.runs) continue;
      Origin& origin = *node->origin;
      if (state.pending.defined()) {
        Backward step(*this, node, state.is_target ? state.pending : std::move(state.pending));
        origin.backward(step);
      }
      if (!retain_graph && !origin.saved.empty()) {
        origin.saved.clear();
        origin.released = true;
      }
      for (const std::shared_ptr<GradSlot>& input : origin.inputs) {
        if (wants(input.get()) && !input->origin && --states_[input.get()].uses == 0) {
          finish_leaf(*input);
          if (watch != nullptr) watch->finished(*input);
        }
      }
    }
  }

  bool wants(const GradSlot* node) const {
    const auto state = states_.find(node);
    return state != states_.end() && (state->second.is_target || state->second.runs);
  }

  /// Whether gradients go straight into what the node has collected.
  bool collects_at_once(const GradSlot& node) const {
    return collects_ && !node.origin && node.hooks.empty();
  }

  void give(GradSlot& node, const Tensor& gradient) {
    if (collects_at_once(node)) return collect(node, gradient);
    Tensor& sum = pending(node);
    sum = combine(sum, gradient, node.dtype);
  }

  Tensor& pending(const GradSlot& node) { return states_[&node].pending; }

 private:
  struct State {
    Tensor pending;
    bool found = false;
    bool is_target = false;
    bool runs = false;  // a target lies under it
    int uses = 0;       // edges to it from nodes that have yet to run
  };

  // No target lies under a node that is older than all of them.
  void find_nodes(uint64_t earliest) {
    nodes_ = {root_};
    for (size_t next = 0; next < nodes_.size(); ++next) {
      const Origin* origin = nodes_[next]->origin.get();
      if (origin == nullptr) continue;
      for (const std::shared_ptr<GradSlot>& input : origin->inputs) {
        if (input && input->order >= earliest && !std::exchange(states_[input.get()].found, true)) {
          nodes_.push_back(input);
        }
      }
    }
    std::sort(nodes_.begin(), nodes_.end(),
              [](const auto& a, const auto& b) { return a->order < b->order; });
  }

  void mark_wanted() {
    for (const std::shared_ptr<GradSlot>& node : nodes_) {
      State& state = states_[node.get()];
      if (!node->origin) {
        state.is_target |= collects_ && node->requires_grad;
        continue;
      }
      for (const std::shared_ptr<GradSlot>& input : node->origin->inputs) {
        if (!wants(input.get())) continue;
        state.runs = true;
        ++states_[input.get()].uses;
      }
    }
  }

  // Before anything runs, so that a refused pass leaves the gradients as they were.
  void check_saved_tensors() {
    for (const std::shared_ptr<GradSlot>& node : nodes_) {
      if (!states_[node.get()].runs) continue;
      const Origin& origin = *node->origin;
      if (origin.released) {
        fail<ArgumentError>("backward",
                            "an earlier pass freed what {} saved; set retain_graph on that pass",
                            origin.op);
      }
      for (const SavedTensor& saved : origin.saved) saved.check(origin.op);
    }
  }

  void finish_leaf(GradSlot& leaf) {
    Tensor& sum = pending(leaf);
    if (!sum.defined()) return;
    const auto hooks = leaf.hooks;  // a hook may remove itself
    for (const auto& [id, hook] : hooks) {
      const Tensor replacement = hook(sum);
      if (!replacement.defined()) continue;
      check_gradient("a hook", replacement, leaf);
      sum = combine(replacement, {}, leaf.dtype);
    }
    if (collects_) collect(leaf, std::exchange(sum, {}));
  }

  std::shared_ptr<GradSlot> root_;
  bool collects_;
  std::vector<std::shared_ptr<GradSlot>> nodes_;  // oldest first
  std::unordered_map<const GradSlot*, State> states_;
};

LeafWatch* watch_leaves(LeafWatch* watch) { return std::exchange(current_watch, watch); }

Tensor Backward::saved(int index) const {
  const Origin& origin = *node_->origin;
  return origin.saved.at(index).load(origin.op, node_);
}

bool Backward::wants(int input) const {
  return input < input_count() && pass_.wants(node_->origin->inputs[input].get());
}

void Backward::give(int input, const Tensor& gradient) {
  if (!wants(input) || !gradient.defined()) return;
  GradSlot& node = *node_->origin->inputs[input];
  check_gradient(node_->origin->op, gradient, node);
  pass_.give(node, gradient);
}

void Backward::give_through(int count, const TensorFunction& composite) {
  const bool create_graph = GradMode::is_enabled();
  Tensors inputs;
  Tensors targets;
  Tensor result;
  {
    const GradMode recording(true);
    for (int input = 0; input < count; ++input) {
      // Aliases keep the derivatives partial where one input repeats or depends on another.
      inputs.push_back(wants(input) ? alias(saved(input)) : saved(input));
      if (wants(input)) targets.push_back(inputs.back());
    }
    result = composite(inputs);
  }
  const Tensors found =
      gradients(result, targets, {.seed = gradient_, .create_graph = create_graph});
  auto next = found.begin();
  for (int input = 0; input < count; ++input) {
    if (wants(input)) give(input, *next++);
  }
}

Tensor Backward::accumulator(int input) {
  const GradSlot& node = *node_->origin->inputs[input];
  if (!pass_.collects_at_once(node) || !node.grad.defined()) return {};
  storage_of(node.grad).mark_changed();
  return node.grad;
}

Tensor Backward::take_pending(int input) {
  return std::exchange(pass_.pending(*node_->origin->inputs[input]), {});
}

namespace {

Tensor seed_for(const Tensor& output, const Tensor& seed) {
  if (seed.defined()) return seed;
  if (output.numel() != 1) {
    fail<ShapeError>("backward", "an output of shape {} needs a seed gradient", output.shape());
  }
  if (is_complex(output.dtype())) {
    fail<ArgumentError>("backward", "an output of {} needs a seed gradient", output.dtype());
  }
  return filled_like(output, 1);
}

}  // namespace
}  // namespace autograd

void backward(const Tensor& output, const BackwardOptions& options) {
  if (!requires_grad(output)) {
    fail<ArgumentError>("backward",
                        "the output has no graph: nothing that it came from requires a gradient, "
                        "or it was computed under NoGrad");
  }
  const NoGrad unrecorded;
  const Tensor seed = autograd::seed_for(output, options.seed);
  then_run_deferred([&] { autograd::Pass(output, nullptr).run(seed, options.retain_graph); });
}

std::vector<Tensor> gradients(const Tensor& output, const std::vector<Tensor>& inputs,
                              const GradientOptions& options) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!requires_grad(inputs[i])) {
      fail<ArgumentError>("gradients", "input {} does not require a gradient", i);
    }
  }
  const Tensor seed = autograd::seed_for(output, options.seed);
  std::vector<Tensor> results(inputs.size());
  if (requires_grad(output)) {
    const GradMode mode(options.create_graph);
    autograd::Pass pass(output, &inputs);
    then_run_deferred([&] { pass.run(seed, options.retain_graph || options.create_graph); });
    for (size_t i = 0; i < inputs.size(); ++i) {
      results[i] = pass.pending(autograd::slot_of(inputs[i]));
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!results[i].defined()) results[i] = autograd::filled_like(inputs[i], 0);
  }
  return results;
}

}  // namespace weft
