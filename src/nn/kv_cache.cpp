#include "weft/nn/kv_cache.h"

#include <algorithm>
#include <initializer_list>
#include <limits>

#include "core/backend.h"
#include "core/fail.h"
#include "core/formulas.h"
#include "core/view.h"
#include "weft/replay.h"

namespace weft {
namespace {

constexpr std::string_view in_cache = "kv cache";
constexpr int64_t page_size = KvPool::page_size;
constexpr int64_t most_pages = std::numeric_limits<int32_t>::max() / page_size;
constexpr int64_t smallest_bucket = 256;

void on_integers(Formula formula, std::initializer_list<Operand> inputs, const Tensor& out) {
  backend_of(out).elementwise(formula, inputs, DType::i32, out);
}

void upload(const Tensor& destination, const std::vector<int32_t>& values) {
  destination.write_bytes(std::as_bytes(std::span(values)));
}

Shape page_table_shape(int64_t capacity, int64_t sequences) {
  if (capacity < 1 || sequences < 1) {
    fail<ArgumentError>(in_cache, "sizes must be positive: {} sequences of {}", sequences,
                        capacity);
  }
  if (KvPool::pages_for(capacity) > most_pages / sequences) {
    fail<ArgumentError>(in_cache, "{} sequences of {} tokens are too many", sequences, capacity);
  }
  return {sequences, KvPool::pages_for(capacity)};
}

}  // namespace

KvPool::KvPool(const KvLayout& layout, int64_t pages, const Device& device) : layout_(layout) {
  if (std::min({layout.layers, layout.heads, layout.head_size}) < 1) {
    fail<ArgumentError>(in_cache, "sizes must be positive: {} layers, {} heads of {}",
                        layout.layers, layout.heads, layout.head_size);
  }
  if (!is_floating(layout.dtype)) {
    fail<ArgumentError>(in_cache, "keys and values cannot be {}", layout.dtype);
  }
  if (pages < 1 || pages > most_pages) {
    fail<ArgumentError>(in_cache, "a pool has from 1 to {} pages, not {}", most_pages, pages);
  }
  const Shape shape{layout.heads, pages * page_size, layout.head_size};
  for (int64_t i = 0; i < layout.layers; ++i) {
    keys_.push_back(Tensor::empty(shape, layout.dtype, device));
    values_.push_back(Tensor::empty(shape, layout.dtype, device));
  }
  for (const int64_t width : layout.history_widths) {
    if (width < 1) fail<ArgumentError>(in_cache, "a history cannot have the width {}", width);
    histories_.push_back(Tensor::empty({pages, PagedHistory::depth, width}, DType::f32, device));
  }
}

uint64_t KvPool::page_bytes(const KvLayout& layout) {
  uint64_t bytes =
      byte_size(layout.dtype, 2 * layout.layers * layout.heads * page_size * layout.head_size);
  for (const int64_t width : layout.history_widths) {
    bytes += byte_size(DType::f32, PagedHistory::depth * width);
  }
  return bytes;
}

KvCache::KvCache(const KvLayout& layout, int64_t capacity, const Device& device, int64_t sequences)
    : pool_(layout, page_table_shape(capacity, sequences).numel(), device),
      scratch_page_(0),
      capacity_(capacity),
      page_table_(Tensor::empty(page_table_shape(capacity, sequences), DType::i32, device)),
      lengths_(Tensor::empty({sequences}, DType::i32, device)),
      host_(std::make_shared<Extents>()) {
  host_->lengths.resize(sequences);
  host_->room.assign(sequences, static_cast<int32_t>(capacity));
  upload_lengths();
  device.backend().arange(0, 1, view::reshape(page_table_, {pool_.pages()}));
}

KvCache::KvCache(KvPool pool, int32_t scratch_page, int64_t capacity, int64_t sequences)
    : pool_(std::move(pool)),
      scratch_page_(scratch_page),
      capacity_(capacity),
      page_table_(Tensor::empty(page_table_shape(capacity, sequences), DType::i32, device())),
      lengths_(Tensor::empty({sequences}, DType::i32, device())),
      active_(Tensor::empty({sequences}, DType::i32, device())),
      host_(std::make_shared<Extents>()) {
  assign({});
}

int64_t KvCache::length(int64_t sequence) const {
  if (sequence < 0 || sequence >= sequences()) {
    fail<IndexError>(in_cache, "there is no sequence {} among {}", sequence, sequences());
  }
  return host_->lengths[sequence];
}

uint64_t KvCache::bytes() const { return pool_.pages() * KvPool::page_bytes(layout()); }

int64_t KvCache::truncate(int64_t length, int64_t sequence) {
  const int64_t held = this->length(sequence);
  if (length < 0 || length > held) {
    fail<IndexError>(in_cache, "cannot keep {} tokens of {}", length, held);
  }
  if (length < held && !layout().history_widths.empty()) length -= length % page_size;
  host_->lengths[sequence] = static_cast<int32_t>(length);
  upload_lengths();
  return length;
}

void KvCache::clear() {
  std::ranges::fill(host_->lengths, 0);
  upload_lengths();
}

void KvCache::assign(std::span<const PagedSequence> members) {
  if (!active_.defined()) fail<ArgumentError>(in_cache, "assign() needs a cache over a pool");
  if (std::ssize(members) > sequences()) {
    fail<IndexError>(in_cache, "{} sequences do not fit a cache of {}", members.size(),
                     sequences());
  }
  const int64_t width = page_table_.size(1);
  std::vector<int32_t> table(page_table_.numel(), scratch_page_), active(sequences());
  Extents extents{.lengths = active, .room = active};
  for (int64_t i = 0; i < std::ssize(members); ++i) {
    const auto& [pages, length] = members[i];
    const int64_t room = std::min(capacity_, std::ssize(pages) * page_size);
    if (pages.empty() || std::ssize(pages) > width || length < 0 || length > room) {
      fail<IndexError>(in_cache, "a sequence of at most {} tokens cannot have {} in {} pages",
                       capacity_, length, pages.size());
    }
    std::ranges::copy(pages, table.begin() + i * width);
    extents.lengths[i] = static_cast<int32_t>(length);
    extents.room[i] = static_cast<int32_t>(room);
    active[i] = 1;
  }
  if (const auto [lowest, highest] = std::ranges::minmax(table);
      lowest < 0 || highest >= pool_.pages()) {
    fail<IndexError>(in_cache, "there is no page {} among {}", lowest < 0 ? lowest : highest,
                     pool_.pages());
  }
  *host_ = std::move(extents);
  upload(page_table_, table);
  upload(active_, active);
  upload_lengths();
}

void KvCache::upload_lengths() const { upload(lengths_, host_->lengths); }

int64_t KvCache::bucket(int64_t count) const {
  const int64_t needed = std::ranges::max(host_->lengths) + std::min(count, capacity_);
  if (needed == count && count > 1) return count;  // which tells attention that the cache is empty
  int64_t size = smallest_bucket;
  while (size < needed) size *= 2;
  return std::min(size, capacity_);
}

Tensor KvCache::begin_step(int64_t count) {
  if (count < 1) fail<ArgumentError>(in_cache, "a step adds at least one token, not {}", count);
  Replay::on_host([host = host_, count, capacity = capacity_, bound = bucket(count)] {
    for (size_t i = 0; i < host->lengths.size(); ++i) {
      const int64_t held = host->lengths[i];
      const int64_t room = host->room[i] > 0 ? host->room[i] : capacity;
      if (count > room - held) {
        fail<IndexError>(in_cache, "it holds {} tokens of {}, so {} more do not fit", held, room,
                         count);
      }
      if (held + count > bound) {
        fail<IndexError>(in_cache, "the step was captured for {} tokens: capture it again", bound);
      }
    }
  });
  step_count_ = count;

  Tensor first = view::unsqueeze(lengths_, 1);
  if (count == 1) return first;  // decoding spends no dispatch on positions
  const Tensor offsets = Tensor::empty({count}, DType::i32, device());
  device().backend().arange(0, 1, offsets);
  // In place if it can be: an upload into a freed buffer has to submit the work that still uses it.
  Tensor positions = sequences() == 1 ? view::unsqueeze(offsets, 0)
                                      : Tensor::empty({sequences(), count}, DType::i32, device());
  on_integers(
      Formula::add,
      {view::broadcast(first, positions.shape()), view::broadcast(offsets, positions.shape())},
      positions);
  return positions;
}

void KvCache::check_step_has(const char* part, int64_t index, int64_t count) const {
  if (step_count_ == 0) fail<ArgumentError>(in_cache, "{}() needs begin_step() first", part);
  if (index < 0 || index >= count) {
    fail<IndexError>(in_cache, "there is no {} {} among {}", part, index, count);
  }
}

PagedKv KvCache::layer(int64_t index) const {
  check_step_has("layer", index, layout().layers);
  return {.keys = pool_.keys_[index],
          .values = pool_.values_[index],
          .page_table = page_table_,
          .lengths = lengths_,
          .page_size = page_size,
          .max_length = bucket(step_count_)};
}

PagedHistory KvCache::history(int64_t site) const {
  check_step_has("history", site, std::ssize(pool_.histories_));
  return {pool_.histories_[site], page_table_, lengths_, page_size};
}

void KvCache::end_step() {
  if (step_count_ == 0) fail<ArgumentError>(in_cache, "end_step() needs begin_step() first");
  if (active_.defined()) {
    on_integers(Formula::multiply_add, {active_, step_count_, lengths_}, lengths_);
  } else {
    on_integers(Formula::add, {lengths_, step_count_}, lengths_);
  }
  Replay::on_host([host = host_, on_device = lengths_, count = step_count_] {
    for (size_t i = 0; i < host->lengths.size(); ++i) {
      if (host->room[i] > 0) host->lengths[i] += static_cast<int32_t>(count);
    }
    storage_of(on_device).mark_changed();
  });
  step_count_ = 0;
}

}  // namespace weft
