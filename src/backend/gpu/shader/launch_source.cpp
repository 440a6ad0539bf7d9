// The WGSL of a launch: its parameters, its bindings and then the kernel's own file.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "backend/gpu/shader/launch.h"
#include "backend/gpu/shader/preprocessor.h"
#include "backend/gpu/shader/pruning.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

bool has_shifts(DType dtype) {
  return dtype == DType::q4_1 || dtype == DType::q5_1 || dtype == DType::q2_k ||
         dtype == DType::q4_k || dtype == DType::q5_k;
}

}  // namespace

std::string Launch::source(const Dialect& dialect) const {
  const Capabilities& capabilities = context_.capabilities;
  Definitions definitions(definitions_.begin(), definitions_.end());
  definitions["UNROLL"] = dialect.unrolled;
  definitions["STANDARD"] = dialect.standard;
  definitions["HAS_F16"] = capabilities.has(WEFT_FEATURE_F16);
  definitions["HAS_U64"] = capabilities.has(WEFT_FEATURE_INT64) && !dialect.standard;
  definitions["SHUFFLE_WIDTH"] = capabilities.shuffle_width();
  definitions["FRAGMENT"] = uses_matrices_ ? capabilities.fragment_side() : 0;
  definitions["DIVISIBLE"] = divisible_;
  definitions["SUBGROUP_MAX"] = capabilities.adapter.subgroup_max;
  for (const std::string& name : absent_) definitions[message("has_{}", name)] = 0;

  std::string fields;
  for (const Parameter& parameter : parameters_) {
    fields += message("{}: {}, ", parameter.name, parameter.is_real ? "f32" : "u32");
  }

  std::string operands;
  size_t declared = 0;
  for (const Argument& argument : arguments_) {
    const Binding& binding = bindings_[argument.binding];
    const Tensor& tensor = argument.tensor;
    const int rank = tensor.rank();
    fields += message("{}_offset: u32, ", argument.name);
    for (int axis = 0; axis < rank; ++axis)
      fields += message("{}_stride{}: u32, ", argument.name, axis);

    const bool declares = static_cast<size_t>(argument.binding) == declared;
    declared += declares ? 1 : 0;
    definitions[message("has_{}", argument.name)] = 1;
    definitions[message("{}_quantized", argument.name)] = 0;
    definitions[message("{}_width", argument.name)] = binding.width;
    definitions[message("{}_dtype", argument.name)] = std::string(to_string(binding.dtype));
    operands += message(
        "#include \"include/{}.wgsl\" NAME=\"{}\", DTYPE=\"{}\", BITS={}, RANK={}, AXIS={}, "
        "WIDTH={}, RAGGED={:d}, BINDING={}, DECLARES={:d}, WRITABLE={:d}\n",
        binding.dtype == DType::c64 ? "complex_operand" : "operand", argument.name, binding.dtype,
        8 * byte_size(binding.dtype), rank,
        rank > 0 ? tensor.shape().index(argument.vectors.axis) : 0, binding.width,
        is_ragged(argument), argument.binding, declares, binding.writable);
  }
  for (const auto& [name, dtype, rank] : quantized_) {
    definitions[message("{}_quantized", name)] = 1;
    definitions[message("{}_shifted", name)] = has_shifts(dtype);
    operands += message(
        "#include \"include/blocks.wgsl\" NAME=\"{}\", DTYPE=\"{}\", RANK={}, SHIFTED={:d}\n", name,
        dtype, rank, has_shifts(dtype));
  }

  const std::string space = dialect.immediates
                                ? "var<immediate>"
                                : message("@group(0) @binding({}) var<uniform>", bindings_.size());
  return without_unused_functions(preprocess(message("#include \"include/prelude.wgsl\"\n"
                                                     "struct Parameters {{ {} }}\n"
                                                     "{} p: Parameters;\n"
                                                     "{}#include \"{}.wgsl\"\n",
                                                     fields, space, operands, kernel_),
                                             std::move(definitions), more_files_));
}

// For checking with other compilers: the text that a browser would get for a real GPU.
void Launch::save_standard_source() const {
  const char* folder = std::getenv("WEFT_SHADER_DIR");
  if (folder == nullptr || *folder == '\0' || uses_matrices_) return;
  const std::string wgsl = source({.immediates = false, .standard = true, .unrolled = true});
  std::string name = kernel_;
  std::ranges::replace(name, '/', '.');
  const std::string path = message("{}/{}-{:x}.wgsl", folder, name, std::hash<std::string>()(wgsl));
  // Equal names have equal text, so another process may have written it.
  if (std::FILE* file = std::fopen(path.c_str(), "wbx")) {
    std::fputs(wgsl.c_str(), file);
    std::fclose(file);
  }
}

}  // namespace weft::gpu
