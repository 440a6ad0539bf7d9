// What describes a special function, and how it becomes an op.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "sci/kernel.h"
#include "weft/tensor.h"

namespace weft::special {

constexpr int most_arguments = 4;

/// A function of one to four doubles, none of them NaN.
class ScalarFunction {
 public:
  constexpr ScalarFunction(double (*f)(double)) : one_(f) {}
  constexpr ScalarFunction(double (*f)(double, double)) : two_(f) {}
  constexpr ScalarFunction(double (*f)(double, double, double)) : three_(f) {}
  constexpr ScalarFunction(double (*f)(double, double, double, double)) : four_(f) {}

  double operator()(const std::array<double, most_arguments>& x) const {
    if (one_ != nullptr) return one_(x[0]);
    if (two_ != nullptr) return two_(x[0], x[1]);
    return three_ != nullptr ? three_(x[0], x[1], x[2]) : four_(x[0], x[1], x[2], x[3]);
  }

 private:
  double (*one_)(double) = nullptr;
  double (*two_)(double, double) = nullptr;
  double (*three_)(double, double, double) = nullptr;
  double (*four_)(double, double, double, double) = nullptr;
};

/// Where a derivative is taken: the arguments, and the function's value there.
struct At {
  std::vector<Tensor> arguments;
  Tensor y;

  const Tensor& operator[](int index) const { return arguments[index]; }
  const Tensor& x() const { return arguments.back(); }
};

using Derivative = Tensor (*)(const At&);
/// A Derivative from an expression of `at`.
#define WEFT_SLOPE(...) [](const At& at) -> Tensor { return __VA_ARGS__; }

struct Function {
  const char* name;  ///< also that of the WGSL function
  ScalarFunction scalar;
  const char* file;  ///< under gpu/; null for a function of the host
  std::array<Derivative, most_arguments> derivatives;  ///< null where there is no closed form
  double flops = 100;
};

/// The kernel. All tensors have one shape, and are f32 or f64.
struct Evaluation {
  const Function& function;
  std::vector<Tensor> arguments;
  Tensor out;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// The dtype and device of a result. Throws unless the operands suit a special function.
struct Placement {
  DType dtype;
  Device device;
};
Placement placement_of(std::string_view name, std::span<const Operand> operands);

/// An operand as a tensor of a dtype on a device, differentiably.
Tensor placed(const Operand& operand, DType dtype, const Device& device);

/// The function as a checked, differentiable op.
Tensor evaluate(const Function& function, std::initializer_list<Operand> operands);

}  // namespace weft::special
