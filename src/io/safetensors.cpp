// The format: a 64-bit length, a JSON header of that length, then the tensors' bytes with no gaps.
#include "weft/io/safetensors.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/fail.h"
#include "core/view.h"
#include "io/file_checks.h"
#include "io/json.h"
#include "io/json_extent.h"
#include "io/tensor_bytes.h"
#include "io/text_file.h"

namespace weft {
namespace {

constexpr uint64_t length_bytes = sizeof(uint64_t);
constexpr uint64_t max_header_bytes = 100'000'000;  // the format's own limit
constexpr size_t max_tensor_count = 1 << 18;        // in all shards together
constexpr std::string_view metadata_key = "__metadata__";

constexpr std::pair<DType, std::string_view> dtype_names[] = {
    {DType::boolean, "BOOL"},    {DType::u8, "U8"},           {DType::i8, "I8"},
    {DType::u16, "U16"},         {DType::i16, "I16"},         {DType::u32, "U32"},
    {DType::i32, "I32"},         {DType::u64, "U64"},         {DType::i64, "I64"},
    {DType::f8_e4m3, "F8_E4M3"}, {DType::f8_e5m2, "F8_E5M2"}, {DType::f16, "F16"},
    {DType::bf16, "BF16"},       {DType::f32, "F32"},         {DType::f64, "F64"},
    {DType::c64, "C64"},
};

struct Entry {
  TensorInfo info;
  uint64_t begin, end;  // from the end of the header
};

uint64_t read_header_length(const ByteSource& source) {
  reject_lfs_pointer(source);
  if (source.size() <= length_bytes) fail_truncated(source, length_bytes + 2);
  uint64_t length = 0;
  source.read(0, std::as_writable_bytes(std::span(&length, 1)));
  const std::string start = source.read_string(0, length_bytes + 1);
  if (length == 0 || length > max_header_bytes) {
    if (start.back() != '{') {
      fail<FormatError>(source.name(), "not a safetensors file: {}", guess_contents(start));
    }
    fail<FormatError>(source.name(), "the header claims {} bytes, outside the limits of 2 to {}",
                      length, max_header_bytes);
  }
  if (length_bytes + length > source.size()) fail_truncated(source, length_bytes + length);
  return length;
}

[[noreturn]] void fail_crowded(std::string_view where) {
  fail<FormatError>(where, "it lists more than the limit of {} tensors or other entries",
                    max_tensor_count);
}

/// A header or an index, which is not built if it lists more than the limit leaves `room` for.
Json parse_listing(std::string_view text, std::string_view where, size_t room = max_tensor_count) {
  constexpr size_t slack = 16;  // for the metadata, and the fields and axes of one tensor
  if (measure_json(text).widest > room + slack) fail_crowded(where);
  return Json::parse(text, where);
}

Entry parse_entry(const std::string& name, const Json& fields) {
  const std::string dtype_name = fields["dtype"].as_string();
  const auto* const dtype = std::ranges::find_if(
      dtype_names, [&](const auto& known) { return known.second == dtype_name; });
  if (dtype == std::end(dtype_names)) {
    fail<UnsupportedError>(fields.source(), "tensor '{}' has the dtype {}, which Weft lacks", name,
                           dtype_name);
  }
  const auto sizes = fields["shape"].as<std::vector<int64_t>>();
  const auto offsets = fields["data_offsets"].as<std::vector<uint64_t>>();
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] >> 62 != 0) {
    fields["data_offsets"].reject("must be [begin, end]");
  }
  Entry entry{{name, dtype->first, {}}, offsets[0], offsets[1]};
  uint64_t needed = 0;
  try {
    entry.info.shape = Shape(sizes);
    needed = byte_size(entry.info.dtype, entry.info.shape.numel());
  } catch (const ShapeError& error) {
    fail<FormatError>(fields.source(), "tensor '{}': {}", name, error.what());
  }
  if (needed != entry.end - entry.begin) {
    fail<FormatError>(fields.source(), "tensor '{}' is {} {}, which takes {} bytes, but has {}",
                      name, entry.info.dtype, entry.info.shape, needed, entry.end - entry.begin);
  }
  return entry;
}

/// Sorts the entries by position, and checks that they fill the file from `data_start` exactly.
void check_layout(std::vector<Entry>& entries, const ByteSource& source, uint64_t data_start) {
  std::ranges::sort(entries, {},
                    [](const Entry& e) { return std::tie(e.begin, e.end, e.info.name); });
  uint64_t position = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != position) {
      fail<FormatError>(source.name(), "tensor '{}' {}", entry.info.name,
                        entry.begin < position ? "overlaps another" : "follows a gap in the data");
    }
    position = entry.end;
  }
  const uint64_t end = data_start + position;
  if (end > source.size()) fail_truncated(source, end);
  if (end < source.size()) {
    fail<FormatError>(source.name(), "{} bytes follow the last tensor; the file is damaged",
                      source.size() - end);
  }
}

std::string build_header(const std::vector<TensorInfo>& tensors, const Metadata& metadata) {
  if (std::max(tensors.size(), metadata.size()) > max_tensor_count) {
    fail<ArgumentError>("save_safetensors", "a file holds at most {} tensors, and as many keys",
                        max_tensor_count);
  }
  Json header = Json::object();
  if (!metadata.empty()) {
    Json fields = Json::object();
    for (const auto& [key, value] : metadata) fields.set(key, value);
    header.set(metadata_key, fields);
  }
  uint64_t position = 0;
  for (const TensorInfo& info : tensors) {
    if (info.name == metadata_key || !is_valid_utf8(info.name) || header.contains(info.name)) {
      fail<ArgumentError>("save_safetensors", "the name '{}' is repeated, reserved or not UTF-8",
                          info.name);
    }
    const auto* const dtype = std::ranges::find_if(
        dtype_names, [&](const auto& known) { return known.first == info.dtype; });
    if (dtype == std::end(dtype_names)) {
      fail<UnsupportedError>("save_safetensors", "the format has no {}, the dtype of '{}'",
                             info.dtype, info.name);
    }
    const uint64_t end = position + byte_size(info.dtype, info.shape.numel());
    header.set(info.name,
               Json::object({{"dtype", dtype->second},
                             {"shape", std::vector(info.shape.begin(), info.shape.end())},
                             {"data_offsets", Json::array({position, end})}}));
    position = end;
  }
  std::string text = header.dump();
  text.append(63 - (length_bytes + text.size() + 63) % 64, ' ');  // so that the data is aligned
  if (text.size() > max_header_bytes) {
    fail<ArgumentError>("save_safetensors", "the header passes the format's limit of {} bytes",
                        max_header_bytes);
  }
  return text;
}

}  // namespace

Safetensors::Safetensors(const std::filesystem::path& path)
    : Safetensors(ByteSource::from_file(path)) {}

Safetensors::Safetensors(const std::shared_ptr<const ByteSource>& source) {
  if (!source) fail<ArgumentError>("safetensors", "the source is null");
  name_ = source->name();
  add_file(source);
}

Safetensors::Safetensors(const ModelFiles& files) : name_(files.name()) {
  if (files.contains(weights_file)) {
    add_file(files.open(weights_file));
  } else if (files.contains(shard_index_file)) {
    add_shards(files);
  } else if (files.contains("pytorch_model.bin")) {
    fail<UnsupportedError>(name_,
                           "the weights are a PyTorch pickle, and Weft reads safetensors; load the "
                           "model in transformers and call save_pretrained()");
  } else {
    fail<NotFoundError>(name_, "there are no weights: {} is missing", weights_file);
  }
}

void Safetensors::add_file(const std::shared_ptr<const ByteSource>& source) {
  const uint64_t length = read_header_length(*source);
  const Json header = parse_listing(source->read_string(length_bytes, length), source->name(),
                                    max_tensor_count - tensors_.size());
  std::vector<Entry> entries;
  for (const auto& [key, value] : header.members()) {
    if (key != metadata_key) {
      entries.push_back(parse_entry(key, value));
    } else if (!value.is_null()) {
      for (const auto& [field, text] : value.members()) metadata_[field] = text.as_string();
    }
  }
  if (tensors_.size() + entries.size() > max_tensor_count) fail_crowded(name_);
  const uint64_t data_start = length_bytes + length;
  check_layout(entries, *source, data_start);
  for (Entry& entry : entries) {
    const auto [location, is_new] = locations_.try_emplace(
        entry.info.name, Location{tensors_.size(), source, data_start + entry.begin});
    if (!is_new) {
      fail<FormatError>(source->name(), "tensor '{}' is also in {}", entry.info.name,
                        location->second.source->name());
    }
    tensors_.push_back(std::move(entry.info));
  }
}

void Safetensors::add_shards(const ModelFiles& files) {
  const Json shard_of = parse_listing(files.read_text(shard_index_file),
                                      files.open(shard_index_file)->name())["weight_map"];
  std::set<std::string> shards;
  for (const auto& [tensor, shard] : shard_of.members()) shards.insert(shard.as_string());
  for (const std::string& shard : shards) add_file(files.open(shard));
  for (const auto& [tensor, shard] : shard_of.members()) {
    if (!find(tensor)) {
      fail<FormatError>(shard_of.source(), "tensor '{}' is listed in {}, which lacks it", tensor,
                        shard.as_string());
    }
  }
}

const TensorInfo* Safetensors::find(std::string_view tensor) const {
  const auto found = locations_.find(tensor);
  return found == locations_.end() ? nullptr : &tensors_[found->second.index];
}

const Safetensors::Location& Safetensors::locate(std::string_view tensor) const {
  const auto found = locations_.find(tensor);
  if (found == locations_.end()) fail<FormatError>(name_, "tensor '{}' is missing", tensor);
  return found->second;
}

Tensor Safetensors::read(std::string_view tensor, const Device& device) const {
  const auto& [index, source, offset] = locate(tensor);
  const TensorInfo& info = tensors_[index];
  return view::to_device(read_elements(*source, offset, info.shape, info.dtype), device);
}

Tensor Safetensors::read_rows(std::string_view tensor, int64_t first, int64_t count) const {
  const auto& [index, source, offset] = locate(tensor);
  return read_row_range(*source, offset, tensors_[index], first, count);
}

void save_safetensors(const std::filesystem::path& path,
                      const std::vector<std::pair<std::string, Tensor>>& tensors,
                      const Metadata& metadata) {
  std::vector<TensorInfo> infos;
  infos.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors)
    infos.push_back({name, tensor.dtype(), tensor.shape()});
  const std::map<std::string, Tensor> by_name(tensors.begin(), tensors.end());
  save_safetensors(
      path, std::move(infos), [&](const TensorInfo& info) { return by_name.at(info.name); },
      metadata);
}

void save_safetensors(const std::filesystem::path& path, std::vector<TensorInfo> tensors,
                      const std::function<Tensor(const TensorInfo&)>& produce,
                      const Metadata& metadata) {
  // Widest elements first keeps every tensor aligned, as the format allows no padding.
  std::ranges::sort(tensors, [](const TensorInfo& a, const TensorInfo& b) {
    return byte_size(a.dtype) == byte_size(b.dtype) ? a.name < b.name
                                                    : byte_size(a.dtype) > byte_size(b.dtype);
  });
  const std::string header = build_header(tensors, metadata);
  const uint64_t length = header.size();
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(header);
  for (const TensorInfo& info : tensors) {
    const Tensor tensor = produce(info);
    if (tensor.shape() != info.shape || tensor.dtype() != info.dtype) {
      fail<ShapeError>("save_safetensors", "'{}' was announced as {} {}, but is {}", info.name,
                       info.dtype, info.shape, describe(tensor));
    }
    write_elements(file, tensor, info.dtype);
  }
  file.commit();
}

}  // namespace weft
