#include "models/weights.h"

#include <algorithm>
#include <cstring>

#include "core/fail.h"
#include "core/storage.h"
#include "core/view.h"
#include "io/tensor_bytes.h"
#include "weft/ops/creation.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

// Each piece of a transpose costs a read of the whole tensor, unless the file is mapped.
constexpr int64_t transposed_piece_elements = 4 * usual_piece_elements;

}  // namespace

bool has_f16_infinity(const Tensor& halves) {
  const std::span bits(host_pointer<uint16_t>(halves), halves.numel());
  return std::ranges::any_of(bits, [](uint16_t half) { return (half & 0x7FFF) == 0x7C00; });
}

std::vector<Tensor> RandomWeights::get_stacked(std::span<const WeightSpec> specs) const {
  const GeneratorScope scope(generator_);
  std::vector<Tensor> parts;
  for (const WeightSpec& spec : specs) {
    parts.push_back(spec.deviation == 0
                        ? full(spec.shape, spec.mean, DType::f32, device())
                        : normal(spec.shape, spec.mean, spec.deviation, DType::f32, device()));
  }
  return {parts.size() == 1 ? parts.front() : concat(parts)};
}

StoredWeights::StoredWeights(std::string name, const std::vector<TensorInfo>& tensors,
                             LoadOptions options)
    : name_(std::move(name)), options_(std::move(options)) {
  const DType dtype = options_.dtype.value_or(DType::f16);
  if (dtype != DType::f32 && dtype != DType::f16 && dtype != DType::bf16) {
    fail<UnsupportedError>("load", "the dtype must be f32, f16 or bf16, not {}", dtype);
  }
  for (const TensorInfo& info : tensors) tensors_.emplace(info.name, info);
}

const TensorInfo* StoredWeights::find(const std::string& name) const {
  auto found = tensors_.find(prefix_ + name);
  if (found == tensors_.end()) found = tensors_.find(name);
  return found == tensors_.end() ? nullptr : &found->second;
}

StoredWeights::Part StoredWeights::plan(const WeightSpec& spec) const {
  const auto alias = aliases_.find(spec.name);
  const TensorInfo* info = find(alias != aliases_.end() ? alias->second : spec.name);
  if (info == nullptr)
    fail<FormatError>(name_, "the tensor '{}' is missing", name_in_file(spec.name));
  const bool transposed = spec.transposed && keeps_transposes();
  const Shape expected = transposed ? Shape{spec.shape[1], spec.shape[0]} : spec.shape;
  if (info->shape != expected) {
    fail<FormatError>(name_, "the tensor '{}' is {}, but the config needs {}",
                      name_in_file(info->name), info->shape, expected);
  }
  const DType stored = info->dtype;
  // The 8-bit floats come with scales that a plain conversion would ignore.
  if (!is_quantized(stored) && (!is_floating(stored) || byte_size(stored) == 1)) {
    fail<UnsupportedError>(name_, "the tensor '{}' is {}; weights must be f16, bf16, f32 or f64",
                           name_in_file(info->name), stored);
  }
  used_.insert(info->name);
  const DType usual = stored == DType::bf16 || is_quantized(stored) ? stored : DType::f16;
  return {spec.name, info, transposed, spec.shape,
          spec.shape.rank() < 2 ? DType::f32 : options_.dtype.value_or(usual)};
}

std::vector<Tensor> StoredWeights::get_stacked(std::span<const WeightSpec> specs) const {
  std::vector<Part> parts;
  for (const WeightSpec& spec : specs) parts.push_back(plan(spec));
  if (rehearsed_ != nullptr) rehearsed_->insert(rehearsed_->end(), parts.begin(), parts.end());
  std::vector<Tensor> stacks;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto end = std::find_if(first, parts.end(),
                                  [&](const Part& part) { return part.dtype != first->dtype; });
    stacks.push_back(assemble({first, end}));
    first = end;
  }
  return stacks;
}

std::vector<double> StoredWeights::values_of(const std::string& name, int64_t count) const {
  const Part part = plan({name, {count}});
  if (rehearsed_ != nullptr) rehearsed_->push_back(part);
  return view::contiguous(rows_of(part, 0, count), DType::f32).to_vector<double>();
}

Tensor StoredWeights::assemble(std::span<const Part> parts) const {
  const Part& first = parts.front();
  Shape shape = first.shape;
  for (const Part& part : parts.subspan(1)) shape[0] += part.shape[0];
  if (rehearsed_ != nullptr && shape.rank() > 1) {
    return view::broadcast(Tensor::empty({}, DType::f32, device()), shape);
  }
  if (parts.size() == 1 && device().is_cpu() && !first.transposed &&
      first.dtype == first.info->dtype) {
    return view::contiguous(read_rows(*first.info, 0, first.shape[0]));
  }
  const auto try_as = [&](DType dtype) {
    Tensor stack = Tensor::empty(shape, dtype, device());
    int64_t row = 0;
    for (const Part& part : parts) {
      if (!fill_rows(stack, row, part)) return Tensor();
      row += part.shape[0];
    }
    return stack;
  };
  if (Tensor stack = try_as(first.dtype); stack.defined()) return stack;
  const bool is_bf16 =
      std::ranges::all_of(parts, [](const Part& part) { return part.info->dtype == DType::bf16; });
  return try_as(is_bf16 ? DType::bf16 : DType::f32);
}

Tensor StoredWeights::rows_of(const Part& part, int64_t first, int64_t count) const {
  if (!part.transposed) return read_rows(*part.info, first, count);
  // Each row of a transpose lies all over the stored tensor.
  const auto columns_of = [&](int64_t first_stored, int64_t stored) {
    return view::narrow(view::transpose(read_rows(*part.info, first_stored, stored)), 0, first,
                        count);
  };
  if (part.shape.numel() <= transposed_piece_elements) return columns_of(0, part.shape[1]);
  Tensor rows;
  for (const RowRange& stored : row_pieces(part.info->shape)) {
    const Tensor columns = columns_of(stored.first, stored.count);
    if (!rows.defined()) {
      rows = Tensor::empty({count, part.shape[1]}, columns.dtype(), columns.device());
    }
    view::copy(columns, view::narrow(rows, 1, stored.first, stored.count));
  }
  return rows;
}

bool StoredWeights::fill_rows(const Tensor& destination, int64_t first_row,
                              const Part& part) const {
  const bool may_overflow = destination.dtype() == DType::f16 && part.info->dtype != DType::f16;
  const int64_t piece_elements = part.transposed ? transposed_piece_elements : usual_piece_elements;
  for (const auto [first, count] : row_pieces(part.shape, 1, piece_elements)) {
    const Tensor rows = view::contiguous(rows_of(part, first, count), destination.dtype());
    if (may_overflow && has_f16_infinity(rows)) return false;
    write_rows(destination, first_row + first, rows);
  }
  return true;
}

bool StoredWeights::same_values(const TensorInfo& a, const TensorInfo& b) const {
  if (a.shape != b.shape || a.shape.rank() == 0) return false;
  const DType dtype = a.dtype == b.dtype ? a.dtype : promote(a.dtype, b.dtype);
  return std::ranges::all_of(row_pieces(a.shape), [&](const RowRange& rows) {
    const Tensor left = view::contiguous(read_rows(a, rows.first, rows.count), dtype);
    const Tensor right = view::contiguous(read_rows(b, rows.first, rows.count), dtype);
    return std::memcmp(host_pointer(left), host_pointer(right), byte_size(dtype, left.numel())) ==
           0;
  });
}

bool StoredWeights::tie(const std::string& embedding, const std::string& head) {
  const TensorInfo* stored_embedding = find(embedding);
  const TensorInfo* stored_head = find(head);
  if (stored_head == nullptr) return true;
  if (stored_embedding == nullptr) {
    aliases_[embedding] = head;
    return true;
  }
  if (!same_values(*stored_embedding, *stored_head)) {
    warn("{}: config.json ties '{}' to '{}', but they differ, so both are kept", name_, head,
         embedding);
    return false;
  }
  used_.insert(stored_head->name);
  return true;
}

std::vector<std::string> StoredWeights::unused() const {
  std::vector<std::string> names;
  for (const auto& [name, info] : tensors_) {
    if (used_.contains(name)) continue;
    names.push_back(name.substr(name.starts_with(prefix_) ? prefix_.size() : 0));
  }
  return names;
}

void StoredWeights::check_unused(std::string_view block_prefix,
                                 std::initializer_list<std::string_view> skipped) const {
  std::vector<std::string> others;
  for (const std::string& name : unused()) {
    if (std::ranges::any_of(skipped, [&](auto end) { return name.ends_with(end); })) continue;
    if (name.starts_with(block_prefix) || name.starts_with("lm_head.")) {
      fail<FormatError>(name_, "the config has no place for the tensor '{}'", name_in_file(name));
    }
    others.push_back(name);
  }
  if (!others.empty()) {
    warn("{}: skipped '{}' and {} more tensors that a language model does not use", name_,
         others.front(), others.size() - 1);
  }
}

}  // namespace weft
