#include "weft/nn/kv_cache.h"

#include <algorithm>
#include <limits>

#include "core/backend.h"
#include "core/fail.h"
#include "core/view.h"
#include "weft/replay.h"

namespace weft {
namespace {

constexpr int64_t page_size = 64;
constexpr int64_t smallest_bucket = 256;

void add_integers(const Tensor& a, const Operand& b, const Tensor& out) {
  const Operand inputs[] = {a, b};
  backend_of(out).elementwise(Formula::add, inputs, DType::i32, out);
}

}  // namespace

KvCache::KvCache(const KvLayout& layout, int64_t capacity, const Device& device, int64_t sequences)
    : layout_(layout), capacity_(capacity) {
  if (std::min({layout.layers, layout.heads, layout.head_size, capacity, sequences}) < 1) {
    fail<ArgumentError>("kv cache",
                        "sizes must be positive: {} layers, {} heads of {}, {} sequences of {}",
                        layout.layers, layout.heads, layout.head_size, sequences, capacity);
  }
  if (!is_floating(layout.dtype)) {
    fail<ArgumentError>("kv cache", "keys and values cannot be {}", layout.dtype);
  }
  const int64_t pages = (capacity - 1) / page_size + 1;
  if (pages > std::numeric_limits<int32_t>::max() / page_size / sequences) {
    fail<ArgumentError>("kv cache", "{} sequences of {} tokens are too many", sequences, capacity);
  }
  const Shape shape{layout.heads, sequences * pages * page_size, layout.head_size};
  for (int64_t i = 0; i < layout.layers; ++i) {
    keys_.push_back(Tensor::empty(shape, layout.dtype, device));
    values_.push_back(Tensor::empty(shape, layout.dtype, device));
  }
  page_table_ = Tensor::empty({sequences, pages}, DType::i32, device);
  device.backend().arange(0, 1, view::reshape(page_table_, {sequences * pages}));
  host_lengths_ = std::make_shared<std::vector<int32_t>>(sequences, 0);
  lengths_ = Tensor::from(*host_lengths_, {sequences}, device);
}

int64_t KvCache::length(int64_t sequence) const {
  if (sequence < 0 || sequence >= sequences()) {
    fail<IndexError>("kv cache", "there is no sequence {} among {}", sequence, sequences());
  }
  return (*host_lengths_)[sequence];
}

uint64_t KvCache::bytes() const {
  return 2 * keys_.size() * byte_size(layout_.dtype, keys_.front().numel());
}

void KvCache::truncate(int64_t length, int64_t sequence) {
  const int64_t held = this->length(sequence);
  if (length < 0 || length > held) {
    fail<IndexError>("kv cache", "cannot keep {} tokens of {}", length, held);
  }
  (*host_lengths_)[sequence] = static_cast<int32_t>(length);
  upload_lengths();
}

void KvCache::clear() {
  std::ranges::fill(*host_lengths_, 0);
  upload_lengths();
}

void KvCache::upload_lengths() const {
  lengths_.write_bytes(std::as_bytes(std::span(*host_lengths_)));
}

int64_t KvCache::bucket(int64_t count) const {
  const int64_t needed = std::ranges::max(*host_lengths_) + std::min(count, capacity_);
  int64_t size = smallest_bucket;
  while (size < needed) size *= 2;
  return std::min(size, capacity_);
}

Tensor KvCache::begin_step(int64_t count) {
  if (count < 1) fail<ArgumentError>("kv cache", "a step adds at least one token, not {}", count);
  Replay::on_host([lengths = host_lengths_, count, capacity = capacity_, bound = bucket(count)] {
    const int64_t held = std::ranges::max(*lengths);
    if (count > capacity - held) {
      fail<IndexError>("kv cache", "it holds {} tokens of {}, so {} more do not fit", held,
                       capacity, count);
    }
    if (held + count > bound) {
      fail<IndexError>("kv cache", "the step was captured for {} tokens: capture it again", bound);
    }
  });
  step_count_ = count;

  Tensor first = view::unsqueeze(lengths_, 1);
  if (count == 1) return first;  // decoding spends no dispatch on positions
  const Tensor offsets = Tensor::empty({count}, DType::i32, device());
  device().backend().arange(0, 1, offsets);
  Tensor positions = Tensor::empty({sequences(), count}, DType::i32, device());
  add_integers(view::broadcast(first, positions.shape()),
               view::broadcast(offsets, positions.shape()), positions);
  return positions;
}

PagedKv KvCache::layer(int64_t index) const {
  if (step_count_ == 0) fail<ArgumentError>("kv cache", "layer() needs begin_step() first");
  if (index < 0 || index >= layout_.layers) {
    fail<IndexError>("kv cache", "there is no layer {} among {}", index, layout_.layers);
  }
  return {keys_[index], values_[index], page_table_, lengths_, page_size, bucket(step_count_)};
}

void KvCache::end_step() {
  if (step_count_ == 0) fail<ArgumentError>("kv cache", "end_step() needs begin_step() first");
  add_integers(lengths_, step_count_, lengths_);
  Replay::on_host([lengths = host_lengths_, on_device = lengths_, count = step_count_] {
    for (int32_t& length : *lengths) length += static_cast<int32_t>(count);
    storage_of(on_device).mark_changed();
  });
  step_count_ = 0;
}

}  // namespace weft
