#pragma once

#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "generate/offset_rows.h"
#include "generate/sampler.h"
#include "weft/generate/batch.h"
#include "weft/replay.h"

namespace weft {

/// The last bit of a logit can move a draw to another token. So a request that draws from a seed
/// is computed, as far as the device allows, exactly as it would be alone.
inline bool must_repeat(const BatchRequest& request) {
  return request.config.sampling && request.config.seed;
}

/// The device's side of a batch. Each running request has a row, from 0 up with no gaps. A step
/// leaves each row's token on the device for the next, so the host need not wait for it.
class BatchRows {
 public:
  /// The pool's last page is kept for idle rows to write to.
  BatchRows(const LanguageModel& model, KvPool pool, int64_t context, int64_t max_rows);
  BatchRows(const BatchRows&) = delete;
  BatchRows& operator=(const BatchRows&) = delete;

  /// Adds `ids` to a sequence that has no row yet, and returns the logits (1, V) after them.
  Tensor prefill(const PagedSequence& sequence, std::span<const int32_t> ids);
  /// Gives the request the next row, and picks its token from `logits`. `tokens` are its prompt and
  /// whatever it has picked before.
  void add(const BatchRequest& request, std::span<const int32_t> tokens, const Tensor& logits);
  /// The last row takes its place.
  void remove(int64_t row);

  /// Says where each row's tokens are. decode() needs this after any change of rows or pages.
  void assign(std::span<const PagedSequence> sequences);
  /// Picks a token for every row, and returns the logits (rows or more, V), until the next call.
  const Tensor& decode();

  /// Starts reading the last picks of some rows, for Sampler::read_step().
  Readback read(int64_t first_row, int64_t count) const;

 private:
  struct Row {
    bool has_offsets, must_repeat;
  };
  struct Step {
    std::optional<Replay> replay;
    Tensor logits;
  };
  // The cache's rows and bucket, and whether the step applies penalties and offsets.
  using StepKey = std::tuple<int64_t, int64_t, bool, bool>;

  KvCache& cache_of(int64_t first_row, int64_t rows);
  Tensor run_step() const;
  bool uses_offsets() const;
  void pick(const Tensor& logits, int64_t first_row, bool with_offsets) const;

  const LanguageModel& model_;
  KvPool pool_;
  int64_t context_, max_rows_;
  Sampler sampler_;
  std::optional<OffsetRows> offsets_;  // from the first request that has any
  std::vector<Row> rows_;
  KvCache prefill_cache_;
  std::map<std::pair<int64_t, int64_t>, KvCache> decode_caches_;  // by first row and count
  std::vector<KvCache*> groups_;                                  // a pass each; a GPU has one
  std::map<StepKey, Step> steps_;
};

}  // namespace weft
