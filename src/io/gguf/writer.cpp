#include <set>

#include "core/fail.h"
#include "core/rounding.h"
#include "io/gguf/format.h"
#include "io/tensor_bytes.h"

namespace weft {
namespace {

constexpr std::string_view in_gguf = "gguf";
// llama.cpp keeps a tensor's name in 64 bytes, with a terminator.
constexpr size_t max_tensor_name_bytes = 63;

uint32_t checked_type(const TensorInfo& tensor) {
  const gguf::TensorType* type = gguf::find_tensor_type(tensor.dtype);
  if (type == nullptr) {
    fail<UnsupportedError>(in_gguf, "the format has no {}, the dtype of '{}'", tensor.dtype,
                           tensor.name);
  }
  const int rank = tensor.shape.rank();
  if (rank > gguf::max_rank || (rank == 0 ? 1 : tensor.shape[-1]) % type->block_size != 0) {
    fail<ShapeError>(in_gguf, "'{}' is {} {}, but needs at most {} axes and rows of whole blocks",
                     tensor.name, tensor.dtype, tensor.shape, gguf::max_rank);
  }
  return type->id;
}

}  // namespace

std::string gguf::encode_header(const GgufMetadata& metadata,
                                const std::vector<TensorInfo>& tensors, int version,
                                uint32_t alignment) {
  if (version != 2 && version != 3) {
    fail<ArgumentError>(in_gguf, "the version must be 2 or 3, not {}", version);
  }
  std::string bytes(gguf::magic);
  gguf::append_number<uint32_t>(bytes, version);
  gguf::append_number<uint64_t>(bytes, tensors.size());
  gguf::append_number<uint64_t>(bytes, metadata.keys().size());
  for (const std::string& key : metadata.keys()) {
    const GgufValue value = metadata[key];
    gguf::append_string(bytes, key);
    gguf::append_number(bytes, value.type());
    bytes += value.encoded();
  }
  std::set<std::string_view> names;
  int64_t offset = 0;
  for (const TensorInfo& tensor : tensors) {
    if (tensor.name.size() > max_tensor_name_bytes || !names.insert(tensor.name).second) {
      fail<ArgumentError>(in_gguf, "the name '{}' is repeated, or longer than {} bytes",
                          tensor.name, max_tensor_name_bytes);
    }
    gguf::append_string(bytes, tensor.name);
    gguf::append_number<uint32_t>(bytes, tensor.shape.rank());
    for (int axis = tensor.shape.rank() - 1; axis >= 0; --axis) {
      gguf::append_number(bytes, tensor.shape[axis]);
    }
    gguf::append_number(bytes, checked_type(tensor));
    gguf::append_number(bytes, offset);
    offset = round_up(offset + byte_size(tensor.dtype, tensor.shape.numel()), alignment);
  }
  if (bytes.size() > gguf::max_header_bytes || metadata.keys().size() > gguf::max_keys ||
      tensors.size() > gguf::max_tensors) {
    fail<ArgumentError>(in_gguf, "the header passes the limit of {}, {} keys or {} tensors",
                        format_bytes(gguf::max_header_bytes), gguf::max_keys, gguf::max_tensors);
  }
  return bytes;
}

struct GgufWriter::State {
  State(const std::filesystem::path& path, std::vector<TensorInfo> infos, uint32_t boundary)
      : file(path), tensors(std::move(infos)), alignment(boundary) {}

  /// Moves past the tensors that are complete, padding after each.
  void advance() {
    for (; current < tensors.size() && elements == tensors[current].shape.numel(); ++current) {
      elements = 0;
      pad();
    }
  }
  void pad() {
    const std::string zeros(round_up(bytes, alignment) - bytes, '\0');
    file.write(zeros);
    bytes += std::ssize(zeros);
  }

  AtomicFile file;
  std::vector<TensorInfo> tensors;
  uint32_t alignment;
  size_t current = 0;
  int64_t elements = 0;  // written of the current tensor
  int64_t bytes = 0;     // written in all
  bool broken = false;   // by a write that failed midway
};

GgufWriter::GgufWriter(const std::filesystem::path& path, const GgufMetadata& metadata,
                       std::vector<TensorInfo> tensors, const GgufWriteOptions& options) {
  const uint32_t alignment = gguf::alignment_of(metadata);
  const std::string header = gguf::encode_header(metadata, tensors, options.version, alignment);
  state_ = std::make_unique<State>(path, std::move(tensors), alignment);
  state_->file.write(header);
  state_->bytes = std::ssize(header);
  state_->pad();
  state_->advance();
}

GgufWriter::~GgufWriter() = default;

void GgufWriter::write(const Tensor& rows) {
  State& state = *state_;
  if (rows.numel() == 0) return;
  if (state.broken) fail<IoError>(in_gguf, "an earlier write failed");
  if (state.current == state.tensors.size()) {
    fail<ArgumentError>(in_gguf, "every tensor is already written");
  }
  const auto& [name, dtype, shape] = state.tensors[state.current];
  Shape whole = rows.shape();
  if (whole.rank() > 0 && shape.rank() > 0) whole[0] = shape[0];
  if (rows.dtype() != dtype || whole != shape || rows.numel() > shape.numel() - state.elements) {
    fail<ShapeError>(in_gguf, "'{}' was announced as {} {}, and {} is not its next rows", name,
                     dtype, shape, describe(rows));
  }
  state.broken = true;
  write_elements(state.file, rows, dtype);
  state.elements += rows.numel();
  state.bytes += static_cast<int64_t>(byte_size(dtype, rows.numel()));
  state.advance();
  state.broken = false;
}

uint64_t GgufWriter::commit() {
  if (state_->current < state_->tensors.size()) {
    fail<ArgumentError>(in_gguf, "'{}' is not complete", state_->tensors[state_->current].name);
  }
  state_->file.commit();
  return state_->bytes;
}

void save_gguf(const std::filesystem::path& path, const GgufMetadata& metadata,
               const std::vector<std::pair<std::string, Tensor>>& tensors,
               const GgufWriteOptions& options) {
  std::vector<TensorInfo> infos;
  infos.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors)
    infos.push_back({name, tensor.dtype(), tensor.shape()});
  GgufWriter writer(path, metadata, std::move(infos), options);
  for (const auto& [name, tensor] : tensors) writer.write(tensor);
  writer.commit();
}

}  // namespace weft
