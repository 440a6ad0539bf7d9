#include "weft/nn/state.h"

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "core/view.h"
#include "nn/restore.h"
#include "weft/autograd.h"
#include "weft/io/safetensors.h"
#include "weft/ops/in_place.h"
#include "weft/ops/precision.h"

namespace weft::nn {
namespace {

using TensorsByName = std::map<std::string_view, Tensor>;

TensorsByName by_name(std::string_view where, const std::vector<NamedTensor>& tensors) {
  TensorsByName found;
  for (const auto& [name, tensor] : tensors) {
    if (!found.emplace(name, tensor).second) {
      fail<FormatError>(where, "there are two tensors named '{}'", name);
    }
  }
  return found;
}

bool converts(DType from, DType to) {
  if (is_quantized(to)) return from == to;
  return (is_floating(from) || is_quantized(from)) == is_floating(to);
}

std::vector<std::string> mismatches(const TensorsByName& targets, const TensorsByName& saved) {
  std::vector<std::string> faults;
  for (const auto& [name, target] : targets) {
    const auto found = saved.find(name);
    if (found == saved.end() || !found->second.defined()) {
      faults.push_back(message("'{}' is missing", name));
    } else if (const Tensor& source = found->second; source.shape() != target.shape()) {
      faults.push_back(message("'{}' has shape {}, not {}", name, source.shape(), target.shape()));
    } else if (!converts(source.dtype(), target.dtype())) {
      faults.push_back(message("'{}' is {}, not {}", name, source.dtype(), target.dtype()));
    }
  }
  for (const auto& [name, source] : saved) {
    if (!targets.contains(name)) faults.push_back(message("'{}' is not expected", name));
  }
  return faults;
}

void check_match(std::string_view where, const TensorsByName& targets, const TensorsByName& saved) {
  constexpr size_t most_shown = 6;
  const std::vector<std::string> faults = mismatches(targets, saved);
  if (faults.empty()) return;
  std::string text = faults[0];
  for (size_t i = 1; i < std::min(faults.size(), most_shown); ++i) text += "; " + faults[i];
  if (faults.size() > most_shown) text += message("; and {} more", faults.size() - most_shown);
  fail<FormatError>(where, "the saved tensors do not fit: {}", text);
}

}  // namespace

void overwrite(const Tensor& target, const Operand& source) {
  const NoGrad no_grad;
  assign(target, source);
  if (const Tensor half = half_copy(target); half.defined()) assign(half, target);
}

void restore(std::string_view where, const std::vector<NamedTensor>& targets,
             const std::vector<NamedTensor>& saved) {
  const TensorsByName sources = by_name(where, saved);
  check_match(where, by_name(where, targets), sources);
  for (const auto& [name, target] : targets) {
    if (target.numel() == 0) continue;
    // Converted first, since a GPU lacks some of the dtypes that files hold.
    const Tensor source = view::contiguous(sources.at(name), target.dtype());
    overwrite(target, view::to_device(source, target.device()));
  }
}

std::vector<NamedTensor> state(const Module& module) {
  std::vector<NamedTensor> tensors = module.named_parameters();
  for (NamedTensor& buffer : module.named_buffers()) tensors.push_back(std::move(buffer));
  return tensors;
}

void load_state(Module& module, const std::vector<NamedTensor>& saved) {
  restore("load_state", state(module), saved);
}

void save(const Module& module, const std::filesystem::path& path) {
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (const auto& [name, tensor] : state(module)) tensors.emplace_back(name, tensor);
  save_safetensors(path, tensors, {{"format", "pt"}});
}

void restore(Module& module, const Safetensors& file) {
  std::vector<NamedTensor> saved;
  saved.reserve(file.tensors().size());
  for (const TensorInfo& info : file.tensors()) saved.push_back({info.name, file.read(info.name)});
  restore(file.name(), state(module), saved);
}

void load(Module& module, const std::filesystem::path& path) { restore(module, Safetensors(path)); }

}  // namespace weft::nn
