#include "models/weights.h"

#include <algorithm>
#include <cstring>

#include "core/fail.h"
#include "core/storage.h"
#include "core/view.h"
#include "weft/ops/creation.h"

namespace weft {
namespace {

bool has_f16_infinity(const Tensor& halves) {
  const std::span bits(host_pointer<uint16_t>(halves), halves.numel());
  return std::ranges::any_of(bits, [](uint16_t half) { return (half & 0x7FFF) == 0x7C00; });
}

bool same_values(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape()) return false;
  const DType dtype = promote(a.dtype(), b.dtype());
  return a.numel() == 0 ||
         std::memcmp(host_pointer(view::contiguous(a, dtype)),
                     host_pointer(view::contiguous(b, dtype)), byte_size(dtype, a.numel())) == 0;
}

}  // namespace

Tensor RandomWeights::get(const WeightSpec& spec) const {
  if (spec.deviation == 0) return full(spec.shape, spec.mean, DType::f32, generator_.device());
  const GeneratorScope scope(generator_);
  return normal(spec.shape, spec.mean, spec.deviation, DType::f32, generator_.device());
}

StoredWeights::StoredWeights(const ModelFiles& files, LoadOptions options,
                             std::string optional_prefix)
    : file_(files), options_(std::move(options)), prefix_(std::move(optional_prefix)) {}

const TensorInfo* StoredWeights::find(const std::string& name) const {
  const TensorInfo* prefixed = file_.find(prefix_ + name);
  return prefixed != nullptr ? prefixed : file_.find(name);
}

Tensor StoredWeights::get(const WeightSpec& spec) const {
  const auto alias = aliases_.find(spec.name);
  const TensorInfo* info = find(alias != aliases_.end() ? alias->second : spec.name);
  if (info == nullptr) fail<FormatError>(name(), "the tensor '{}' is missing", spec.name);
  const Shape expected = spec.transposed ? Shape{spec.shape[1], spec.shape[0]} : spec.shape;
  if (info->shape != expected) {
    fail<FormatError>(name(), "the tensor '{}' is {}, but config.json needs {}", info->name,
                      info->shape, expected);
  }
  // The 8-bit floats come with scales that a plain conversion would ignore.
  if (!is_floating(info->dtype) || byte_size(info->dtype) == 1) {
    fail<UnsupportedError>(name(), "the tensor '{}' is {}; weights must be f16, bf16, f32 or f64",
                           info->name, info->dtype);
  }
  used_.insert(info->name);
  const Tensor stored = file_.read(info->name);
  return view::to_device(convert(spec.transposed ? view::transpose(stored) : stored),
                         options_.device);
}

Tensor StoredWeights::convert(const Tensor& stored) const {
  if (stored.rank() < 2) return view::contiguous(stored, DType::f32);
  const bool is_bf16 = stored.dtype() == DType::bf16;
  const DType dtype = options_.dtype.value_or(is_bf16 ? DType::bf16 : DType::f16);
  Tensor converted = view::contiguous(stored, dtype);
  if (dtype == DType::f16 && stored.dtype() != DType::f16 && has_f16_infinity(converted)) {
    return view::contiguous(stored, is_bf16 ? DType::bf16 : DType::f32);
  }
  return converted;
}

bool StoredWeights::tie(const std::string& embedding, const std::string& head) {
  const TensorInfo* stored_embedding = find(embedding);
  const TensorInfo* stored_head = find(head);
  if (stored_head == nullptr) return true;
  if (stored_embedding == nullptr) {
    aliases_[embedding] = head;
    return true;
  }
  if (!same_values(file_.read(stored_embedding->name), file_.read(stored_head->name))) {
    warn("{}: config.json ties '{}' to '{}', but they differ, so both are kept", name(), head,
         embedding);
    return false;
  }
  used_.insert(stored_head->name);
  return true;
}

std::vector<std::string> StoredWeights::unused() const {
  std::vector<std::string> names;
  for (const TensorInfo& info : file_.tensors()) {
    if (used_.contains(info.name)) continue;
    names.push_back(info.name.substr(info.name.starts_with(prefix_) ? prefix_.size() : 0));
  }
  return names;
}

}  // namespace weft
