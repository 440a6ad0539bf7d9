#include "generate/batch_rows.h"

#include <algorithm>
#include <bit>

#include "core/view.h"
#include "generate/window.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

// Up to this many rows, the CPU's products sum each as they would sum it alone.
constexpr int64_t exact_cpu_rows = 8;

KvCache cache_over(const KvPool& pool, int64_t context, int64_t rows) {
  return {pool, static_cast<int32_t>(pool.pages() - 1), context, rows};
}

}  // namespace

BatchRows::BatchRows(const LanguageModel& model, KvPool pool, int64_t context, int64_t max_rows)
    : model_(model),
      pool_(std::move(pool)),
      context_(context),
      max_rows_(max_rows),
      sampler_(max_rows, model.vocab_size(), pool_.device()),
      prefill_cache_(cache_over(pool_, context, 1)) {}

Tensor BatchRows::prefill(const PagedSequence& sequence, std::span<const int32_t> ids) {
  prefill_cache_.assign({&sequence, 1});
  Tensor logits = logits_to_pick_from(model_, id_rows(ids), &prefill_cache_);
  pool_.device().flush();
  return logits;
}

void BatchRows::add(const BatchRequest& request, std::span<const int32_t> tokens,
                    const Tensor& logits) {
  const int64_t row = std::ssize(rows_);
  const auto picked = tokens.subspan(request.prompt.size());
  const bool has_offsets = request.offsets != LogitOffsets();
  sampler_.start(row, request.config, tokens, std::ssize(picked));
  if (has_offsets && !offsets_) offsets_.emplace(max_rows_, model_.vocab_size(), pool_.device());
  if (offsets_) offsets_->start(row, request.offsets, picked);
  pick(logits, row, has_offsets);
  rows_.push_back({has_offsets, must_repeat(request)});
}

void BatchRows::remove(int64_t row) {
  const int64_t last = std::ssize(rows_) - 1;
  rows_[row] = rows_[last];
  rows_.pop_back();
  if (row == last) return;
  sampler_.move(last, row);
  if (offsets_) offsets_->move(last, row);
}

KvCache& BatchRows::cache_of(int64_t first_row, int64_t rows) {
  // Idle rows cost a GPU little, and save it captures. The CPU would compute them for nothing.
  if (!pool_.device().is_cpu()) rows = std::min<int64_t>(std::bit_ceil<uint64_t>(rows), max_rows_);
  const std::pair key(first_row, rows);
  if (!decode_caches_.contains(key)) decode_caches_.emplace(key, cache_over(pool_, context_, rows));
  return decode_caches_.at(key);
}

void BatchRows::assign(std::span<const PagedSequence> sequences) {
  const int64_t rows = std::ssize(sequences);
  const bool is_exact = pool_.device().is_cpu() && std::ranges::any_of(rows_, &Row::must_repeat);
  const int64_t group_rows = is_exact ? exact_cpu_rows : rows;
  groups_.clear();
  for (int64_t first = 0; first < rows; first += group_rows) {
    const int64_t count = std::min(group_rows, rows - first);
    groups_.emplace_back(&cache_of(first, count))->assign(sequences.subspan(first, count));
  }
}

bool BatchRows::uses_offsets() const { return std::ranges::any_of(rows_, &Row::has_offsets); }

const Tensor& BatchRows::decode() {
  const KvCache& cache = *groups_.front();
  // The CPU captures nothing, so one step serves every case there.
  Step& step = steps_[pool_.device().is_cpu() ? StepKey()
                                              : StepKey(cache.sequences(), cache.bucket(1),
                                                        sampler_.penalises(), uses_offsets())];
  if (!step.replay)
    step.replay.emplace(pool_.device(), [this, &step] { step.logits = run_step(); });
  step.replay->run();
  return step.logits;
}

Tensor BatchRows::run_step() const {
  std::vector<Tensor> logits;
  int64_t first = 0;
  for (KvCache* cache : groups_) {
    const Tensor tokens = view::narrow(sampler_.token(), 0, first, cache->sequences());
    pick(logits.emplace_back(logits_to_pick_from(model_, tokens, cache)), first, uses_offsets());
    first += cache->sequences();
  }
  return logits.size() == 1 ? logits.front() : concat(logits, 0);
}

void BatchRows::pick(const Tensor& logits, int64_t first_row, bool with_offsets) const {
  if (!with_offsets) return sampler_.pick(logits, first_row);
  sampler_.pick(offsets_->added_to(logits, first_row), first_row);
  offsets_->count(view::narrow(sampler_.token(), 0, first_row, logits.size(0)), first_row);
}

Readback BatchRows::read(int64_t first_row, int64_t count) const {
  return Readback(view::narrow(sampler_.details(), 0, first_row, count));
}

}  // namespace weft
