// Automatic differentiation. Ops on tensors that require a gradient record a graph as they run.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "weft/tensor.h"

namespace weft {

/// Makes a floating tensor a leaf that collects a gradient, or freezes it, for every handle to it.
/// Returns x.
Tensor set_requires_grad(const Tensor& x, bool required = true);
bool requires_grad(const Tensor& x);
/// False only for the result of a recorded op.
bool is_leaf(const Tensor& x);
/// A view of the same memory, outside any graph.
Tensor detach(const Tensor& x);

/// Switches recording on or off for this thread while it lives.
class GradMode {
 public:
  explicit GradMode(bool enabled);
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode();

  static bool is_enabled();

 private:
  bool previous_;
};

class NoGrad : public GradMode {
 public:
  NoGrad() : GradMode(false) {}
};

struct BackwardOptions {
  Tensor seed;                ///< the output's gradient; optional if it has one element
  bool retain_graph = false;  ///< keeps saved tensors for another pass
};

/// Adds the gradient of `output` to that of each leaf under it, in place.
void backward(const Tensor& output, const BackwardOptions& options = {});

/// What backward has collected for a leaf; undefined if nothing.
Tensor grad(const Tensor& leaf);
/// Replaces it; an undefined tensor clears it. Later passes add into this very memory, which may be
/// a view of a larger buffer. It is contiguous, with the leaf's shape, dtype and device.
void set_grad(const Tensor& leaf, const Tensor& gradient);
/// Points every handle to a leaf at other memory of its shape, without copying elements. Views
/// taken earlier keep the old memory. A new dtype or device clears the gradient and the f16 copy.
void set_data(const Tensor& leaf, const Tensor& data);

/// Sees a leaf's whole gradient once a pass, before it is collected or returned. Returns a
/// replacement, or an undefined tensor to leave it alone.
using GradientHook = std::function<Tensor(const Tensor& gradient)>;
/// Hooks run in the order added. Returns a number for remove_hook.
uint64_t add_hook(const Tensor& leaf, GradientHook hook);
void remove_hook(const Tensor& leaf, uint64_t hook);

struct GradientOptions {
  Tensor seed;                ///< the output's gradient; optional if it has one element
  bool retain_graph = false;  ///< keeps saved tensors for another pass
  bool create_graph = false;  ///< records the pass, for higher orders; implies retain_graph
};

/// The gradient of `output` for each input, leaf or not: zeros if it does not depend on it. Leaves
/// collect nothing. The results may share memory with each other or with the seed.
std::vector<Tensor> gradients(const Tensor& output, const std::vector<Tensor>& inputs,
                              const GradientOptions& options = {});

using TensorFunction = std::function<Tensor(const std::vector<Tensor>& inputs)>;
using UnaryFunction = std::function<Tensor(const Tensor& x)>;

struct JvpResult {
  Tensor value;
  Tensor tangent;
};

/// Forward mode: f(inputs), and its derivative along the tangents, of which an undefined one
/// counts as zero. It nests with reverse mode either way round, but not with itself.
JvpResult jvp(const TensorFunction& f, const std::vector<Tensor>& inputs,
              const std::vector<Tensor>& tangents);
/// Shaped as f(x)'s axes and then x's. Takes one forward-mode pass for each element of x.
Tensor jacobian(const UnaryFunction& f, const Tensor& x);
/// The Hessian of a scalar f at x, times a vector of x's shape.
Tensor hvp(const UnaryFunction& f, const Tensor& x, const Tensor& vector);

/// A function with derivatives of its own. Rules written with ops can be differentiated again.
struct CustomFunction {
  /// Sees detached inputs, and is not recorded.
  TensorFunction forward;
  /// One gradient for each input; an undefined one counts as zero.
  std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs, const Tensor& output,
                                    const Tensor& gradient)>
      backward;
  /// The output's tangent; only forward mode needs it.
  std::function<Tensor(const std::vector<Tensor>& inputs, const Tensor& output,
                       const std::vector<Tensor>& tangents)>
      tangent;
};

Tensor custom_gradient(const CustomFunction& function, const std::vector<Tensor>& inputs);

/// f(inputs), keeping none of the tensors that its ops save: backward calls f again for them, with
/// the same random draws and precision. So f must repeat its ops, and what it refers to, such as
/// parameters, must last until then.
Tensor checkpoint(const TensorFunction& f, const std::vector<Tensor>& inputs);
/// Whether this thread is inside such a second call, when side effects should be skipped.
bool is_recomputing();

}  // namespace weft
