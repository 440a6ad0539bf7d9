#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/gpu/runtime/context.h"
#include "backend/gpu/shader/expression.h"
#include "backend/gpu/shader/kernel_sources.h"
#include "core/rounding.h"

namespace weft::gpu {

/// How a kernel would like to access a tensor: `width` (1, 4 or 8) neighbours along `axis` at
/// once. It gets narrower accesses where the layout is not aligned; its code stays the same.
struct Vectors {
  int width = 1;
  int axis = -1;
};

/// Throws UnsupportedError for a dtype that kernels cannot compute with.
void require_dtype(std::string_view op, DType dtype, const Device& device);

/// Whether one binding can hold the view. An undefined tensor fits.
bool fits_binding(const Context& context, const Tensor& tensor);

/// One dispatch of kernels/NAME.wgsl. The kernel file holds the body alone: its bindings, their
/// accessors (kernels/include/operand.wgsl) and the parameter struct `p` are generated.
/// Names must be string literals.
class Launch {
 public:
  /// The kernel and its includes may also be among `more_files`, which outlive the launch.
  Launch(Context& context, const char* kernel, KernelFiles more_files = {});

  /// Defines has_NAME, which is 0 for an undefined tensor, and else NAME_dtype and NAME_width too.
  /// An input may share memory with an output.
  Launch& input(const char* name, const Tensor& tensor, Vectors vectors = {});
  /// An input of rank 2 or 3 that may be quantized, as NAME_quantized then says. Its accessors are
  /// then those of kernels/include/blocks.wgsl, and NAME_shifted says if its blocks have shifts.
  Launch& weights(const char* name, const Tensor& tensor, Vectors vectors = {});
  /// The kernel may read an output too.
  Launch& output(const char* name, const Tensor& tensor, Vectors vectors = {});

  /// A compile-time value: each distinct one makes a pipeline.
  Launch& define(const char* name, Value value);
  /// Run-time values, as p.NAME.
  Launch& integer(const char* name, int64_t value);
  Launch& real(const char* name, double value);

  /// The kernel uses matrix units.
  Launch& with_matrices();
  /// Its arithmetic, where that outweighs its memory traffic.
  Launch& flops(double count);
  /// The bytes that it reads and writes, where those are only a part of its tensors.
  Launch& traffic(int64_t bytes);
  /// Under a budget of time, its workgroups may be spread over several submissions.
  Launch& divisible();
  /// Shown after the kernel's name in a profile.
  Launch& sizes(const Shape& sizes);

  /// Each workgroup finds its number with group_index(), and returns if that is p.groups or more.
  void run(int64_t groups);

 private:
  struct Argument {
    std::string name;
    Tensor tensor;
    Vectors vectors;
    bool written;
    int binding = 0;
  };
  struct Binding {
    WeftBinding range;
    DType dtype;
    int width;
    bool writable;
  };
  struct Quantized {
    const char* name;
    DType dtype;
    int rank;
  };
  struct Parameter {
    std::string name;
    bool is_real;
    uint32_t bits;
  };

  /// What the driver's compiler takes.
  struct Dialect {
    bool immediates;
    bool standard;
    bool unrolled;
  };

  void assign_bindings();
  bool join_binding(Argument& argument, int width);
  bool is_ragged(const Argument& argument) const;
  std::vector<uint32_t> parameter_words() const;
  std::string pipeline_key() const;
  std::string source(const Dialect& dialect) const;
  void save_standard_source() const;
  void check_bounds() const;
  const Pipeline& pipeline(size_t parameter_bytes);

  Context& context_;
  const char* kernel_;
  KernelFiles more_files_;
  std::vector<Argument> arguments_;
  std::vector<Quantized> quantized_;
  std::vector<std::string> absent_;
  std::vector<Binding> bindings_;
  std::vector<std::pair<const char*, Value>> definitions_;
  std::vector<Parameter> parameters_;
  bool uses_matrices_ = false;
  bool divisible_ = false;
  double flops_ = 0;
  int64_t traffic_ = 0;
  Shape sizes_;
};

}  // namespace weft::gpu
