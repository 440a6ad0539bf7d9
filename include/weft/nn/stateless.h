// Layers without parameters. Each applies the op of its name.
#pragma once

#include <cstdint>

#include "weft/autograd.h"
#include "weft/nn/module.h"
#include "weft/ops/conv.h"

namespace weft::nn {

/// Any function of one tensor as a layer, such as an activation of your own.
class Lambda : public Module {
 public:
  explicit Lambda(UnaryFunction function);

  Tensor operator()(const Tensor& x) const { return function_(x); }

 private:
  UnaryFunction function_;
};

struct ReLU : Lambda {
  ReLU();
};

struct LeakyReLU : Lambda {
  explicit LeakyReLU(double slope = 0.01);
  const double slope;
};

struct ELU : Lambda {
  explicit ELU(double alpha = 1);
  const double alpha;
};

enum class GeluForm { exact, tanh };

struct GELU : Lambda {
  explicit GELU(GeluForm form = GeluForm::exact);
  const GeluForm form;
};

struct SiLU : Lambda {
  SiLU();
};

struct Sigmoid : Lambda {
  Sigmoid();
};

struct Tanh : Lambda {
  Tanh();
};

struct Softmax : Lambda {
  explicit Softmax(int axis = -1);
  const int axis;
};

struct Softplus : Lambda {
  Softplus();
};

/// By default, merges all axes but the batch's.
struct Flatten : Lambda {
  explicit Flatten(int first = 1, int last = -1);
  const int first, last;
};

/// What the pooling layers share.
template <class Size>
struct Pool : Lambda {
  const Size window;
  const PoolOptions<Size> options;

 protected:
  using Op = Tensor (*)(const Tensor&, Size, const PoolOptions<Size>&);
  Pool(Op op, Size size, const PoolOptions<Size>& geometry)
      : Lambda([=](const Tensor& x) { return op(x, size, geometry); }),
        window(size),
        options(geometry) {}
};

struct MaxPool1d : Pool<int64_t> {
  explicit MaxPool1d(int64_t window, const Pool1dOptions& options = {});
};

struct MaxPool2d : Pool<Size2d> {
  explicit MaxPool2d(Size2d window, const Pool2dOptions& options = {});
};

struct AvgPool1d : Pool<int64_t> {
  explicit AvgPool1d(int64_t window, const Pool1dOptions& options = {});
};

struct AvgPool2d : Pool<Size2d> {
  explicit AvgPool2d(Size2d window, const Pool2dOptions& options = {});
};

/// Does nothing in eval mode.
class Dropout : public Module {
 public:
  explicit Dropout(double rate = 0.5);

  Tensor operator()(const Tensor& x) const;
  double rate() const { return rate_; }

 private:
  double rate_;
};

}  // namespace weft::nn
