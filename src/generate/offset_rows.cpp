#include "generate/offset_rows.h"

#include "core/view.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"

namespace weft {

OffsetRows::OffsetRows(int64_t rows, int64_t vocab_size, const Device& device)
    : ids_(arange(vocab_size, DType::i32, device)),
      offsets_(zeros({rows, vocab_size}, DType::f32, device)),
      next_penalty_(zeros({rows, vocab_size}, DType::f32, device)),
      frequency_(zeros({rows, 1}, DType::f32, device)) {}

void OffsetRows::start(int64_t row, const LogitOffsets& offsets,
                       std::span<const int32_t> picked) const {
  std::vector<float> sums(ids_.numel());
  std::vector<float> next(ids_.numel(), offsets.presence_penalty + offsets.frequency_penalty);
  for (const auto& [id, bias] : offsets.bias) sums[id] += bias;
  for (const int32_t id : picked) {
    sums[id] -= next[id];
    next[id] = offsets.frequency_penalty;
  }
  const auto write = [row](const Tensor& rows, std::span<const float> values) {
    view::select(rows, 0, row).write_bytes(std::as_bytes(values));
  };
  write(offsets_, sums);
  write(next_penalty_, next);
  write(frequency_, {&offsets.frequency_penalty, 1});
}

void OffsetRows::move(int64_t from, int64_t to) const {
  for (const Tensor& rows : {offsets_, next_penalty_, frequency_}) {
    view::copy(view::select(rows, 0, from), view::select(rows, 0, to));
  }
}

Tensor OffsetRows::added_to(const Tensor& logits, int64_t first_row) const {
  return add(logits, view::narrow(offsets_, 0, first_row, logits.size(0)));
}

void OffsetRows::count(const Tensor& tokens, int64_t first_row) const {
  const auto own = [&](const Tensor& rows) {
    return view::narrow(rows, 0, first_row, tokens.size(0));
  };
  const Tensor offsets = own(offsets_), next = own(next_penalty_);
  const Tensor is_picked = equal(ids_, tokens);
  view::copy(subtract(offsets, where(is_picked, next, 0)), offsets);
  view::copy(where(is_picked, own(frequency_), next), next);
}

}  // namespace weft
