#include "weft/models/export.h"

#include <algorithm>
#include <deque>

#include "core/fail.h"
#include "core/rounding.h"
#include "core/storage.h"
#include "core/view.h"
#include "io/gguf/format.h"
#include "io/tensor_bytes.h"
#include "models/gguf/config.h"
#include "models/gguf/layout.h"
#include "weft/autograd.h"
#include "weft/models/adapter.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

constexpr std::string_view in_export = "export";

// A small model's tensors are all read at once, and a large one's never crowd the host.
constexpr int64_t elements_in_flight = 4 << 20;

/// The parameters under GGUF's names, with each matrix as (out, in).
std::vector<nn::NamedTensor> tensors_to_export(const Transformer& model,
                                               const gguf::TensorLayout& layout) {
  const bool may_change =
      std::ranges::any_of(model.parameters(), [](const Tensor& x) { return requires_grad(x); });
  const std::vector<NamedProjection> projections = model.projections();
  const NoGrad no_grad;
  std::vector<nn::NamedTensor> tensors = model.stored_tensors();
  for (auto& [name, tensor] : tensors) {
    for (const NamedProjection& projection : projections) {
      if (projection.stored_transposed && name == projection.name + ".weight") {
        tensor = transpose(tensor);
      }
    }
    if (may_change) tensor = clone(tensor);
    if (!name.starts_with("lm_head.")) name.erase(0, name.find('.') + 1);
    name = layout.to_gguf(name).value();
  }
  return tensors;
}

}  // namespace

class GgufExport::State {
 public:
  State(const Transformer& model, const Tokenizer* tokenizer, std::string_view name)
      : device_(model.device()) {
    if (adapter_size(model) > 0) {
      fail<ArgumentError>(in_export, "the model has an adapter; merge it first");
    }
    auto [metadata, divisors] = gguf::describe_model(model, tokenizer, std::string(name), name);
    metadata.set("general.file_type", uint32_t{0});
    const gguf::TensorLayout layout(Json::parse(model.config_json(), name));
    std::vector<nn::NamedTensor> tensors = tensors_to_export(model, layout);
    if (divisors.defined()) tensors.push_back({std::string(gguf::rope_divisors_tensor), divisors});

    std::vector<TensorInfo> infos;
    for (const auto& [key, tensor] : tensors) {
      infos.push_back({key, DType::f32, tensor.shape()});
      const int64_t head_size = layout.paired_rows(key);
      for (const auto [first, count] : row_pieces(tensor.shape(), head_size)) {
        pieces_.push_back({detach(view::narrow(tensor, 0, first, count)), head_size,
                           first + count == tensor.size(0)});
      }
    }
    alignment_ = gguf::alignment_of(metadata);
    bytes_ = gguf::encode_header(metadata, infos, GgufWriteOptions().version, alignment_);
    pad();
  }

  bool done() const { return pieces_.empty(); }

  bool poll() {
    start_reads();
    return done() || pieces_.front().read->ready();
  }

  std::string step() {
    if (done()) fail<ArgumentError>(in_export, "the file is complete");
    start_reads();
    Piece& piece = pieces_.front();
    const Tensor rows =
        gguf::reorder_rows(piece.read->result(), piece.head_size, gguf::RowOrder::gguf);
    bytes_.append(host_pointer<char>(rows), byte_size(DType::f32, rows.numel()));
    if (piece.ends_tensor) pad();
    pieces_.pop_front();
    given_ += std::ssize(bytes_);
    return std::exchange(bytes_, {});
  }

 private:
  struct Piece {
    Tensor rows;
    int64_t head_size;
    bool ends_tensor;
    std::optional<Readback> read;
  };

  void start_reads() {
    int64_t elements = 0;
    for (Piece& piece : pieces_) {
      if (elements >= elements_in_flight) break;
      elements += piece.rows.numel();
      if (!piece.read) piece.read.emplace(cast(piece.rows, DType::f32));
    }
    device_.flush();
  }

  void pad() { bytes_.resize(round_up(given_ + std::ssize(bytes_), alignment_) - given_); }

  Device device_;
  std::deque<Piece> pieces_;
  uint32_t alignment_ = 1;
  int64_t given_ = 0;  // by step() so far
  std::string bytes_;  // those that follow
};

GgufExport::GgufExport(const Transformer& model, const Tokenizer* tokenizer, std::string_view name)
    : state_(std::make_unique<State>(model, tokenizer, name)) {}
GgufExport::GgufExport(GgufExport&&) noexcept = default;
GgufExport& GgufExport::operator=(GgufExport&&) noexcept = default;
GgufExport::~GgufExport() = default;

bool GgufExport::done() const { return state_->done(); }
bool GgufExport::poll() { return state_->poll(); }
std::string GgufExport::step() { return state_->step(); }

void export_gguf(const Transformer& model, const Tokenizer* tokenizer,
                 const std::filesystem::path& path) {
  GgufExport bytes(model, tokenizer, path.stem().string());
  AtomicFile file(path);
  while (!bytes.done()) file.write(bytes.step());
  file.commit();
}

}  // namespace weft
