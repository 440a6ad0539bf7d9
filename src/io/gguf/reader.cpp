#include "core/fail.h"
#include "core/view.h"
#include "io/gguf/format.h"
#include "io/gguf/names.h"
#include "io/tensor_bytes.h"

namespace weft {
namespace {

std::shared_ptr<const ModelFiles> files_of(const std::filesystem::path& path) {
  const std::string name = path.string();
  if (gguf::PartName::parse(name)) return ModelFiles::from_path(path);
  return ModelFiles::from_sources(name, {{std::string(gguf_file), ByteSource::from_file(path)}});
}

std::string upper_case(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

}  // namespace

Gguf::Gguf(const std::filesystem::path& path) : Gguf(*files_of(path)) {}

Gguf::Gguf(const ModelFiles& files) : Gguf(files.open(gguf_file)) { add_other_parts(files); }

Gguf::Gguf(const std::shared_ptr<const ByteSource>& source) {
  if (!source) fail<ArgumentError>("gguf", "the source is null");
  metadata_ = add_file(source);
}

GgufMetadata Gguf::add_file(const std::shared_ptr<const ByteSource>& source) {
  gguf::Header header = gguf::read_header(*source);
  version_ = header.version;
  for (auto& [tensor, offset] : header.entries) {
    if (!locations_.try_emplace(tensor.name, Location{tensors_.size(), source, offset}).second) {
      fail<FormatError>(source->name(), "the tensor '{}' is repeated", tensor.name);
    }
    tensors_.push_back(std::move(tensor));
  }
  return std::move(header.metadata);
}

void Gguf::add_other_parts(const ModelFiles& files) {
  const int count = metadata_["split.count"].value_or<uint16_t>(1);
  if (count <= 1) return;
  for (int number = 1; number <= count; ++number) {
    const std::string file = gguf::part_in_model(number, count);
    if (!files.contains(file)) {
      fail<NotFoundError>(name(),
                          "the model is split, and part {} of {} is missing; the parts "
                          "must lie in one folder, named {}",
                          number, count,
                          gguf::PartName{.stem = "NAME", .count = count}.sibling(number));
    }
    const GgufMetadata part = number == 1 ? metadata_ : add_file(files.open(file));
    if (const int found = part["split.no"].as<uint16_t>() + 1; found != number) {
      fail<FormatError>(part.source(), "this is part {} of a split model, where part {} belongs",
                        found, number);
    }
  }
  const size_t expected = metadata_["split.tensors.count"].value_or(tensors_.size());
  if (tensors_.size() != expected) {
    fail<FormatError>(name(), "the parts hold {} tensors, and should hold {}", tensors_.size(),
                      expected);
  }
}

const GgufTensor* Gguf::find(std::string_view tensor) const {
  const auto found = locations_.find(tensor);
  return found == locations_.end() ? nullptr : &tensors_[found->second.index];
}

TensorInfo Gguf::info(std::string_view tensor) const {
  const GgufTensor* found = find(tensor);
  if (found == nullptr) fail<FormatError>(name(), "the tensor '{}' is missing", tensor);
  if (!found->dtype) {
    fail<UnsupportedError>(name(),
                           "the tensor '{}' is {}, which Weft lacks; get the model as "
                           "Q4_K_M, Q5_K_M, Q6_K or Q8_0",
                           tensor, upper_case(found->type));
  }
  return {found->name, *found->dtype, found->shape};
}

Tensor Gguf::read_rows(std::string_view tensor, int64_t first, int64_t count) const {
  const TensorInfo stored = info(tensor);
  const Location& location = locations_.find(tensor)->second;
  return read_row_range(*location.source, location.offset, stored, first, count);
}

Tensor Gguf::read(std::string_view tensor, const Device& device) const {
  const auto [stored_name, dtype, shape] = info(tensor);
  if (device == Device::cpu() || shape.rank() < 2) {
    const Location& location = locations_.find(tensor)->second;
    return view::to_device(read_elements(*location.source, location.offset, shape, dtype), device);
  }
  Tensor result = Tensor::empty(shape, dtype, device);
  for (const auto [first, count] : row_pieces(shape)) {
    write_rows(result, first, read_rows(tensor, first, count));
  }
  return result;
}

}  // namespace weft
