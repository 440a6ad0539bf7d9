// A user's WGSL, launched as the library's own kernels are.
#include <algorithm>
#include <mutex>
#include <set>

#include "backend/gpu/launchers/common.h"
#include "core/fail.h"
#include "core/program_kernel_args.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

/// Pipelines and profiles keep a pointer to their kernel's name.
const char* lasting_name(const std::string& name) {
  static std::mutex mutex;
  static auto* const names = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return names->insert(name).first->c_str();
}

int64_t groups_in_grid(const ShaderArgs& args) {
  const auto [x, y, z] = args.call.grid;
  if (static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z) > 0x1p31) {
    fail<UnsupportedError>(args.kernel.name, "a grid of {} × {} × {} workgroups is too large", x, y,
                           z);
  }
  return x == 0 || y == 0 || z == 0 ? 0 : x * y * z;
}

void bind_kernel_tensors(Launch& launch, const ShaderArgs& args) {
  const auto bind = [&](auto method, const std::string& name, const Tensor& x) {
    if (!x.defined()) return void(launch.input(name.c_str(), x));
    if (x.numel() > INT32_MAX) {
      fail<UnsupportedError>(args.kernel.name, "{} has more elements than 32-bit indices reach",
                             name);
    }
    // An empty view may lie past the end of its memory, or have none.
    const Tensor bound = x.numel() > 0 ? x
                                       : view::broadcast(Tensor::empty({}, x.dtype(), x.device()),
                                                         Shape(std::vector<int64_t>(x.rank(), 1)));
    (launch.*method)(name.c_str(), bound,
                     args.kernel.vectorized && x.rank() > 0 ? quads : Vectors{});
    for (int axis = 0; axis < x.rank(); ++axis) {
      launch.integer(message("{}_size{}", name, axis).c_str(), x.size(axis));
    }
    launch.define(lasting_name(name + "_rank"), x.rank());
  };
  for (size_t i = 0; i < args.inputs.size(); ++i)
    bind(&Launch::input, args.kernel.inputs[i], args.inputs[i]);
  for (size_t i = 0; i < args.outputs.size(); ++i)
    bind(&Launch::output, args.kernel.outputs[i], args.outputs[i]);
}

}  // namespace

void shader(Context& context, const ShaderArgs& args) {
  const KernelDefinition& kernel = args.kernel;
  const int64_t groups = groups_in_grid(args);
  if (groups == 0) return;
  const size_t tensors = args.outputs.size() + std::ranges::count_if(args.inputs, &Tensor::defined);
  if (const size_t limit = std::min(context.capabilities.limits().storage_bindings, 31U);
      tensors > limit) {
    fail<UnsupportedError>(kernel.name, "it has {} tensors, and this adapter binds {}", tensors,
                           limit);
  }

  const std::string entry_name = kernel.name + ".wgsl";
  const std::string entry = "#include \"include/grid.wgsl\"\n#include \"source\"\n";
  std::vector<KernelFile> files = {{entry_name, entry}, {"source", kernel.source}};
  for (const auto& [name, text] : kernel.files) files.push_back({name, text});
  // All that tells this pipeline from another of the same name, and that Launch does not know.
  std::string identity;
  for (const KernelFile& file : files)
    identity += message("{}:{}:{}", file.name, file.text.size(), file.text);

  Launch launch(context, lasting_name(kernel.name), files);
  bind_kernel_tensors(launch, args);
  for (const auto& [name, value] : args.call.defines) {
    launch.define(name.c_str(), value);
    identity += message(" {}", value.index());
  }
  for (const auto& [name, value] : args.call.parameters) {
    if (const double* real = std::get_if<double>(&value)) {
      launch.real(name.c_str(), *real);
    } else {
      launch.integer(name.c_str(), std::get<int64_t>(value));
    }
    identity += message(" {}:{}", name, value.index());
  }
  launch.define("identity", identity)
      .integer("grid_x", args.call.grid[0])
      .integer("grid_y", args.call.grid[1]);
  try {
    launch.run(groups);
  } catch (const DeviceError& error) {
    const std::string_view cause = error.what();
    const std::string refusal = message("[gpu] compiling {} failed: ", kernel.name);
    if (!cause.starts_with(refusal)) throw;
    fail<ArgumentError>(kernel.name, "the kernel does not compile: {}",
                        cause.substr(refusal.size()));
  }
}

}  // namespace weft::gpu
