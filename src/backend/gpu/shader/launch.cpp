#include "backend/gpu/shader/launch.h"

#include <algorithm>
#include <bit>

#include "backend/gpu/runtime/block_planes.h"
#include "core/deferral.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

// Launches too large for one axis are folded into rows of this many groups; prelude.wgsl unfolds
// them.
constexpr int64_t folded_row_groups = 4096;
// A byte of memory traffic takes about as long as this many floating-point operations.
constexpr double flops_a_byte = 20;

WeftBinding covering_range(const Tensor& tensor) {
  int64_t lowest = tensor.offset();  // flip copies from a view with negative strides
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.stride(axis) < 0) lowest += (tensor.size(axis) - 1) * tensor.stride(axis);
  }
  const uint64_t start = byte_size(tensor.dtype(), lowest) / 256 * 256;
  const int64_t end = byte_size(tensor.dtype(), lowest + view::extent(tensor));
  const Buffer& buffer = gpu_storage(tensor).buffer();
  return {buffer.resource.handle(), buffer.start + start, round_up(end, 16) - start};
}

/// A whole buffer where that fits, so that all of its views share bind groups.
WeftBinding binding_range(const Context& context, const Tensor& tensor) {
  const Buffer& buffer = gpu_storage(tensor).buffer();
  if (buffer.bytes > context.binding_bytes() || context.checks) return covering_range(tensor);
  return {buffer.resource.handle(), 0, buffer.bytes};
}

/// The widest access, of at most 16 bytes, that every row of the view is aligned for.
int aligned_width(const Tensor& tensor, Vectors vectors) {
  if (vectors.width == 1) return 1;
  const int along = tensor.shape().index(vectors.axis);
  if (tensor.stride(along) != 1) return 1;
  int64_t misalignment = tensor.offset();
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (axis != along && tensor.size(axis) > 1) misalignment |= tensor.stride(axis);
  }
  if (vectors.width == 8 && byte_size(tensor.dtype()) == 2 && misalignment % 8 == 0) return 8;
  return misalignment % 4 == 0 ? 4 : 1;
}

}  // namespace

void require_dtype(std::string_view op, DType dtype, const Device& device) {
  if (is_quantized(dtype)) fail<UnsupportedError>(op, "it does not take the quantized {}", dtype);
  if (dtype == DType::c64) fail<UnsupportedError>(op, "it does not work on c64, which is complex");
  if (byte_size(dtype) > 4) {
    fail<UnsupportedError>(op, "{} is not available on {}", dtype, device.info().id);
  }
}

bool fits_binding(const Context& context, const Tensor& tensor) {
  if (!tensor.defined()) return true;
  if (!is_quantized(tensor.dtype())) {
    return binding_range(context, tensor).bytes <= context.binding_bytes();
  }
  // Kernels number the values with 32-bit integers.
  const int64_t values = tensor.numel();
  return values < int64_t{1} << 31 &&
         std::ranges::all_of(
             planes_of(view::strided(tensor, {values}, {1}, tensor.offset())),
             [&](const Tensor& plane) { return fits_binding(context, plane); });
}

Launch::Launch(Context& context, const char* kernel, KernelFiles more_files)
    : context_(context), kernel_(kernel), more_files_(more_files) {
  // Growing these one by one would take longer than many kernels run.
  arguments_.reserve(10);
  absent_.reserve(8);
  bindings_.reserve(10);
  definitions_.reserve(16);
  parameters_.reserve(12);
}

Launch& Launch::input(const char* name, const Tensor& tensor, Vectors vectors) {
  if (!tensor.defined()) {
    absent_.emplace_back(name);
  } else if (tensor.dtype() == DType::c64 && vectors.width == 2) {
    arguments_.push_back({name, tensor, {}, false});
  } else {
    require_dtype(kernel_, tensor.dtype(), tensor.device());
    arguments_.push_back({name, tensor, vectors, false});
  }
  return *this;
}

Launch& Launch::weights(const char* name, const Tensor& tensor, Vectors vectors) {
  if (!is_quantized(tensor.dtype())) return input(name, tensor, vectors);
  constexpr const char* suffixes[] = {"_codes", "_high_bits", "_scales"};
  const std::array planes = planes_of(tensor);
  const int64_t blocks = tensor.numel() / block_size(tensor.dtype());
  for (int plane = 0; plane < plane_count; ++plane) {
    std::string plane_name = std::string(name) + suffixes[plane];
    if (const Tensor& words = planes[plane]; words.defined()) {
      const bool in_quads = words.numel() / blocks % 4 == 0 && plane != high_bits_plane;
      arguments_.push_back({std::move(plane_name), words, {in_quads ? 4 : 1}, false});
    } else {
      absent_.push_back(std::move(plane_name));
    }
  }
  quantized_.push_back({name, tensor.dtype(), tensor.rank()});
  parameters_.push_back(
      {std::string(name) + "_columns", false, static_cast<uint32_t>(tensor.size(-1))});
  return *this;
}

Launch& Launch::output(const char* name, const Tensor& tensor, Vectors vectors) {
  input(name, tensor, vectors);
  if (tensor.defined()) arguments_.back().written = true;
  return *this;
}

Launch& Launch::define(const char* name, Value value) {
  definitions_.emplace_back(name, std::move(value));
  return *this;
}

Launch& Launch::integer(const char* name, int64_t value) {
  parameters_.push_back({name, false, static_cast<uint32_t>(value)});
  return *this;
}

Launch& Launch::real(const char* name, double value) {
  parameters_.push_back({name, true, std::bit_cast<uint32_t>(static_cast<float>(value))});
  return *this;
}

Launch& Launch::with_matrices() {
  uses_matrices_ = true;
  return *this;
}

Launch& Launch::flops(double count) {
  flops_ = count;
  return *this;
}

Launch& Launch::traffic(int64_t bytes) {
  traffic_ = bytes;
  return *this;
}

Launch& Launch::divisible() {
  divisible_ = true;
  parameters_.insert(parameters_.begin(), {"first_group", false, 0});
  return *this;
}

Launch& Launch::sizes(const Shape& sizes) {
  sizes_ = sizes;
  return *this;
}

// WebGPU forbids binding a writable buffer a second time, so views of one share its binding.
bool Launch::join_binding(Argument& argument, int width) {
  const WeftBinding range = binding_range(context_, argument.tensor);
  for (size_t index = 0; index < bindings_.size(); ++index) {
    Binding& binding = bindings_[index];
    if (!binding.writable || binding.range.buffer != range.buffer) continue;
    const uint64_t start = std::min(range.offset, binding.range.offset);
    const uint64_t end =
        std::max(range.offset + range.bytes, binding.range.offset + binding.range.bytes);
    if (binding.dtype == argument.tensor.dtype() && end - start <= context_.binding_bytes()) {
      binding.range = {range.buffer, start, end - start};
      binding.width = std::min(binding.width, width);
      argument.binding = static_cast<int>(index);
      return true;
    }
    if (!argument.written) {
      // The views cannot share a binding, so the kernel reads a copy.
      const Tensor& original = argument.tensor;
      const Tensor copy =
          Tensor::empty({view::extent(original)}, original.dtype(), original.device());
      view::copy(view::strided(original, copy.shape(), {1}, original.offset()), copy);
      argument.tensor = view::strided(copy, original.shape(), original.strides(), 0);
      return false;
    }
  }
  return false;
}

void Launch::assign_bindings() {
  for (auto first_read = arguments_.begin(), at = first_read; at != arguments_.end(); ++at) {
    if (at->written) std::iter_swap(first_read++, at);
  }
  for (Argument& argument : arguments_) {
    if (!fits_binding(context_, argument.tensor)) {
      fail<UnsupportedError>(
          kernel_, "{}, {}, cannot be split to fit this adapter's bindings of {}", argument.name,
          describe(argument.tensor), format_bytes(context_.binding_bytes()));
    }
    const int width = aligned_width(argument.tensor, argument.vectors);
    if (join_binding(argument, width)) continue;
    argument.binding = static_cast<int>(bindings_.size());
    bindings_.push_back({binding_range(context_, argument.tensor), argument.tensor.dtype(), width,
                         argument.written});
  }
}

bool Launch::is_ragged(const Argument& argument) const {
  const int width = bindings_[argument.binding].width;
  return width > 1 && argument.tensor.size(argument.vectors.axis) % width != 0;
}

// In the order of the struct that source() writes.
std::vector<uint32_t> Launch::parameter_words() const {
  std::vector<uint32_t> words;
  words.reserve(parameter_slot_bytes / 4);
  for (const Parameter& parameter : parameters_) words.push_back(parameter.bits);
  for (const Argument& argument : arguments_) {
    const Tensor& tensor = argument.tensor;
    const uint64_t bound_from =
        bindings_[argument.binding].range.offset - gpu_storage(tensor).buffer().start;
    words.push_back(tensor.offset() - bound_from / byte_size(tensor.dtype()));
    for (const int64_t stride : tensor.strides()) words.push_back(stride);
  }
  return words;
}

std::string Launch::pipeline_key() const {
  std::string key;
  key.reserve(512);
  key = kernel_;
  const auto append = [&](auto... values) {
    const char bytes[] = {static_cast<char>(values)...};
    key.append(bytes, sizeof bytes);
  };
  for (const Argument& argument : arguments_) {
    const Binding& binding = bindings_[argument.binding];
    key += argument.name;
    append(0, binding.dtype, binding.writable, binding.width, argument.binding,
           argument.vectors.axis, argument.tensor.rank(), is_ragged(argument));
  }
  for (const Quantized& tensor : quantized_) append(tensor.dtype);
  for (const auto& [name, value] : definitions_) {
    key += name;
    if (const int64_t* number = std::get_if<int64_t>(&value)) {
      key.append(1, '=').append(reinterpret_cast<const char*>(number), sizeof *number);
    } else {
      key.append(1, ':').append(std::get<std::string>(value)) += ';';
    }
  }
  return key;
}

const Pipeline& Launch::pipeline(size_t parameter_bytes) {
  std::string key = pipeline_key();
  if (const auto found = context_.pipelines.find(key); found != context_.pipelines.end()) {
    return found->second;
  }
  const Capabilities& capabilities = context_.capabilities;
  const bool immediates = capabilities.has(WEFT_FEATURE_IMMEDIATES) &&
                          parameter_bytes <= capabilities.limits().immediate_bytes;
  // A software adapter gains nothing from unrolled loops, and compiles them very slowly.
  std::string wgsl = source({.immediates = immediates,
                             .standard = capabilities.has(WEFT_FEATURE_STANDARD_WGSL),
                             .unrolled = capabilities.adapter.kind != WEFT_ADAPTER_SOFTWARE});
  if (context_.checks) wgsl = BoundsChecks::instrumented(wgsl, bindings_.size() - 1);
  uint32_t writable_mask = 0;
  for (size_t i = 0; i < bindings_.size(); ++i)
    writable_mask |= uint32_t{bindings_[i].writable} << i;
  Resource compiled = context_.driver.create_pipeline(
      {kernel_, wgsl.c_str(), static_cast<uint32_t>(bindings_.size()), writable_mask,
       static_cast<uint32_t>(parameter_bytes), immediates, uses_matrices_});
  save_standard_source();
  Pipeline pipeline{std::move(compiled), kernel_, immediates};
  return context_.pipelines.emplace(std::move(key), std::move(pipeline)).first->second;
}

void Launch::run(int64_t groups) {
  run_deferred();
  integer("groups", groups);
  assign_bindings();
  if (context_.checks) bindings_.push_back({context_.checks->report(), DType::u32, 4, true});
  const std::vector<uint32_t> words = parameter_words();
  if (4 * words.size() > parameter_slot_bytes || groups > max_groups_an_axis * folded_row_groups) {
    fail<UnsupportedError>(kernel_, "the launch is too large: {} workgroups, {} parameters", groups,
                           words.size());
  }

  Command command{.pipeline = &pipeline(4 * words.size()), .sizes = sizes_, .flops = flops_};
  if (divisible_) command.divisible_groups = static_cast<uint32_t>(groups);
  std::copy(words.begin(), words.end(), command.parameters.begin());
  const int64_t row = groups <= max_groups_an_axis ? groups : folded_row_groups;
  command.groups = {static_cast<uint32_t>(row), static_cast<uint32_t>(ceil_div(groups, row))};

  std::vector<WeftBinding> ranges;
  ranges.reserve(bindings_.size() + 1);
  for (const Binding& binding : bindings_) ranges.push_back(binding.range);
  if (!command.pipeline->immediates) ranges.push_back(context_.queue.parameter_binding());
  command.bind_group = context_.bind_groups.get(command.pipeline->resource.handle(), ranges);

  for (const Argument& argument : arguments_) {
    const Tensor& tensor = argument.tensor;
    command.bytes += byte_size(tensor.dtype(), std::min(tensor.numel(), view::extent(tensor)));
    if (argument.written) storage_of(tensor).uploaded_range.reset();
    if (context_.capture != nullptr) context_.capture->note_use(tensor, argument.written);
  }
  if (traffic_ != 0) command.bytes = static_cast<double>(traffic_);
  command.work = flops_ + flops_a_byte * command.bytes;
  if (context_.capture != nullptr) context_.capture->add(command);
  context_.queue.push(command);
  context_.queue.flush_if_due();
  if (context_.checks) check_bounds();
}

void Launch::check_bounds() const {
  std::vector<std::string> operands(bindings_.size());
  for (const Argument& argument : arguments_) operands[argument.binding] = argument.name;
  context_.checks->check_report(kernel_, operands);
  for (const Argument& argument : arguments_) {
    if (!argument.written) continue;
    const Buffer& buffer = gpu_storage(argument.tensor).buffer();
    context_.checks->check_guards(kernel_, buffer.resource.handle(),
                                  buffer.bytes + 2 * buffer.start);
  }
}

}  // namespace weft::gpu
