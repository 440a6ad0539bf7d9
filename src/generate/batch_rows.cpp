#include "generate/batch_rows.h"

#include <algorithm>
#include <bit>

#include "core/view.h"
#include "generate/window.h"

namespace weft {
namespace {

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
  const int64_t row = std::ssize(has_offsets_);
  const auto picked = tokens.subspan(request.prompt.size());
  const bool has_offsets = request.offsets != LogitOffsets();
  sampler_.start(row, request.config, tokens, std::ssize(picked));
  if (has_offsets && !offsets_) offsets_.emplace(max_rows_, model_.vocab_size(), pool_.device());
  if (offsets_) offsets_->start(row, request.offsets, picked);
  pick(logits, row, has_offsets);
  has_offsets_.push_back(has_offsets);
}

void BatchRows::remove(int64_t row) {
  const int64_t last = std::ssize(has_offsets_) - 1;
  has_offsets_[row] = has_offsets_[last];
  has_offsets_.pop_back();
  if (row == last) return;
  sampler_.move(last, row);
  if (offsets_) offsets_->move(last, row);
}

KvCache& BatchRows::cache_of(int64_t rows) {
  // Idle rows cost a GPU little, and save it captures. The CPU would compute them for nothing.
  if (!pool_.device().is_cpu()) rows = std::min<int64_t>(std::bit_ceil<uint64_t>(rows), max_rows_);
  if (!decode_caches_.contains(rows))
    decode_caches_.emplace(rows, cache_over(pool_, context_, rows));
  return decode_caches_.at(rows);
}

void BatchRows::assign(std::span<const PagedSequence> sequences) {
  assigned_ = &cache_of(std::ssize(sequences));
  assigned_->assign(sequences);
}

bool BatchRows::uses_offsets() const {
  return std::find(has_offsets_.begin(), has_offsets_.end(), true) != has_offsets_.end();
}

const Tensor& BatchRows::decode() {
  const bool with_offsets = uses_offsets();
  // The CPU captures nothing, so one step serves every case there.
  const bool captures = !pool_.device().is_cpu();
  Step& step = steps_[captures ? StepKey(assigned_->sequences(), assigned_->bucket(1),
                                         sampler_.penalises(), with_offsets)
                               : StepKey()];
  if (!step.replay) {
    step.replay.emplace(pool_.device(), [this, &step] {
      const Tensor tokens = view::narrow(sampler_.token(), 0, 0, assigned_->sequences());
      step.logits = logits_to_pick_from(model_, tokens, assigned_);
      pick(step.logits, 0, uses_offsets());
    });
  }
  step.replay->run();
  return step.logits;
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
