#include "generate/scheduler.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/storage.h"
#include "core/view.h"
#include "generate/pacing.h"
#include "weft/ops/reduce.h"

namespace weft {
namespace {

// A sequence takes pages this many tokens ahead, so that page tables are seldom uploaded.
constexpr int64_t headroom = 256;
// What a pass over a prompt costs at the least, in tokens.
constexpr int64_t least_prefill_cost = 32;

std::vector<TokenLogprob> likeliest(std::span<const float> logprobs, size_t count) {
  std::vector<TokenLogprob> top;
  for (int32_t id = 0; count > 0 && id < std::ssize(logprobs); ++id) {
    const float logprob = logprobs[id];
    if (std::isnan(logprob) || (top.size() == count && logprob <= top.back().logprob)) continue;
    if (top.size() == count) top.pop_back();
    top.insert(std::ranges::upper_bound(top, logprob, std::greater(), &TokenLogprob::logprob),
               {id, logprob});
  }
  return top;
}

}  // namespace

Scheduler::Scheduler(const LanguageModel& model, const KvPool& pool, const Limits& limits)
    : limits_(limits),
      steps_in_flight_(steps_in_flight(pool.device())),
      pages_(pool.pages() - 1),
      allocator_(static_cast<int32_t>(pages_)),
      device_rows_(model, pool, limits.context, limits.max_running) {}

RequestId Scheduler::submit(BatchRequest request, Continuation continuation) {
  const RequestId id = ++last_id_;
  if (request.config.max_tokens == 0) {
    events_.push_back({.request = id, .finish_reason = FinishReason::length});
    return id;
  }
  std::vector<int32_t> tokens = request.prompt;
  const int64_t final_length = std::ssize(tokens) + request.config.max_tokens - 1;
  sequences_.emplace(id, Sequence{id, std::move(request), std::move(continuation),
                                  std::move(tokens), final_length});
  waiting_.insert(id);
  return id;
}

void Scheduler::cancel(RequestId id) {
  remove(id);
  std::erase_if(events_, [id](const BatchEvent& event) { return event.request == id; });
}

bool Scheduler::poll() {
  start_work();
  return in_flight_.empty() || oldest_is_ready();
}

std::vector<BatchEvent> Scheduler::step() {
  start_work();
  if (!in_flight_.empty()) take_oldest();
  // The first picks of prompts that were read together would otherwise each take a call.
  while (in_flight_.size() >= steps_in_flight_ && oldest_is_ready()) take_oldest();
  return std::exchange(events_, {});
}

BatchStatus Scheduler::status() const {
  return {.running = std::ssize(sequences_) - std::ssize(waiting_),
          .waiting = std::ssize(waiting_),
          .cache_tokens = pages_ * KvPool::page_size,
          .free_cache_tokens = allocator_.available() * KvPool::page_size};
}

void Scheduler::start_work() {
  while (in_flight_.size() < steps_in_flight_) {
    const size_t before = in_flight_.size();
    decode();
    prefill();
    if (in_flight_.size() == before) return;
  }
}

void Scheduler::decode() {
  if (!make_room() || rows_.empty()) return;
  try {
    if (std::exchange(rows_changed_, false)) {
      std::vector<PagedSequence> members;
      members.reserve(rows_.size());
      for (const Sequence* row : rows_) members.push_back({row->lease.pages, row->length});
      device_rows_.assign(members);
    }
    const Tensor& logits = device_rows_.decode();
    for (Sequence* row : rows_) ++row->length;
    start_reading(0, logits);
  } catch (const std::exception&) {
    abort_rows(std::current_exception());
  }
}

// Gives every row room for another token. False if that must wait for the picks in flight.
bool Scheduler::make_room() {
  const auto is_full = [](const Sequence* row) {
    return row->length == std::ssize(row->lease.pages) * KvPool::page_size;
  };
  for (auto full = std::ranges::find_if(rows_, is_full); full != rows_.end();
       full = std::ranges::find_if(rows_, is_full)) {
    if (allocator_.available() > 0) {
      Sequence& row = **full;
      const int64_t wanted = KvPool::pages_for(std::min(headroom, row.final_length - row.length));
      allocator_.extend(row.lease, std::min(wanted, allocator_.available()));
      rows_changed_ = true;
    } else if (in_flight_.empty()) {
      // The host has all of its tokens, so it can start again from them as from a prompt.
      Sequence& newest =
          prefilling_ != nullptr ? *prefilling_ : *std::ranges::max(rows_, {}, &Sequence::id);
      waiting_.insert(newest.id);
      release(newest);
    } else {
      return false;
    }
  }
  return true;
}

void Scheduler::prefill() {
  const int64_t whole_budget = rows_.empty() ? prefill_chunk : limits_.prefill_chunk;
  for (int64_t budget = whole_budget; budget > 0 && (prefilling_ != nullptr || admit());) {
    Sequence& sequence = *prefilling_;
    const int64_t chunk =
        must_repeat(sequence.request) ? prefill_chunk : std::min(whole_budget, prefill_chunk);
    const int64_t count = std::min(std::ssize(sequence.tokens) - sequence.length, chunk);
    if (count > budget && budget < whole_budget) return;
    budget -= std::max(count, least_prefill_cost);
    const RequestId id = sequence.id;
    try {
      read_prompt(sequence, count);
    } catch (const std::exception&) {
      abort(id, std::current_exception());
    }
  }
}

bool Scheduler::admit() {
  if (waiting_.empty() || std::ssize(rows_) == limits_.max_running) return false;
  Sequence& sequence = sequences_.at(*waiting_.begin());
  const std::span<const int32_t> tokens = sequence.tokens;
  // Another's pages may differ by rounding. The last token is always computed, for its logits.
  const bool is_new = !sequence.cached_tokens;
  const size_t reusable = is_new && must_repeat(sequence.request) ? 0 : tokens.size() - 1;
  std::optional<PageLease> lease = allocator_.lease(
      tokens.first(reusable),
      KvPool::pages_for(std::min(std::ssize(tokens) + headroom, sequence.final_length)));
  if (!lease) return false;
  sequence.lease = std::move(*lease);
  sequence.length = sequence.lease.published * KvPool::page_size;
  if (is_new) sequence.cached_tokens = sequence.length;
  waiting_.erase(sequence.id);
  prefilling_ = &sequence;
  return true;
}

void Scheduler::read_prompt(Sequence& sequence, int64_t count) {
  const std::span<const int32_t> tokens = sequence.tokens;
  const Tensor logits = device_rows_.prefill({sequence.lease.pages, sequence.length},
                                             tokens.subspan(sequence.length, count));
  sequence.length += count;
  // The device works in order, so these pages are ready for whoever comes next.
  allocator_.publish(sequence.lease, tokens.first(sequence.length));
  if (sequence.length < std::ssize(tokens)) return;

  device_rows_.add(sequence.request, tokens, logits);
  rows_.push_back(std::exchange(prefilling_, nullptr));
  rows_changed_ = true;
  start_reading(std::ssize(rows_) - 1, logits);
}

// Of the picks just started for the rows from `first_row` on, whose logits these are.
void Scheduler::start_reading(int64_t first_row, const Tensor& logits) {
  const std::vector<Sequence*> picking(rows_.begin() + first_row, rows_.end());
  std::vector<Picks::Row> rows;
  for (const Sequence* sequence : picking) {
    Picks::Row row{sequence->id};
    if (sequence->request.logprobs) {
      row.logprobs.emplace(log_softmax(view::select(logits, 0, std::ssize(rows))));
    }
    rows.push_back(std::move(row));
  }
  in_flight_.push_back({std::move(rows), device_rows_.read(first_row, std::ssize(picking))});

  for (int64_t row = std::ssize(rows_) - 1; row >= first_row; --row) {
    if (row < std::ssize(rows_) && rows_[row]->length == rows_[row]->final_length) {
      leave_row(*rows_[row]);
    }
  }
}

bool Scheduler::oldest_is_ready() const {
  try {
    return in_flight_.front().details.ready();
  } catch (const std::exception&) {
    return true;  // take_oldest() will meet the error too, and report it
  }
}

void Scheduler::take_oldest() {
  Picks picks = std::move(in_flight_.front());
  in_flight_.pop_front();
  try {
    const Tensor details = picks.details.result();
    for (int64_t i = 0; i < std::ssize(picks.rows); ++i) {
      const auto found = sequences_.find(picks.rows[i].id);
      if (found == sequences_.end()) continue;  // it ended while this step was in flight
      Sequence& sequence = found->second;
      const GenerationStep step =
          Sampler::read_step(view::select(details, 0, i), std::ssize(sequence.tokens));
      BatchEvent event{
          .request = sequence.id, .step = step, .cached_tokens = *sequence.cached_tokens};
      if (std::optional<Readback>& readback = picks.rows[i].logprobs) {
        const Tensor row = readback->result();
        const std::span<const float> logprobs(host_pointer<float>(row), row.numel());
        event.logprob = logprobs[step.token_id];
        event.top_logprobs = likeliest(logprobs, *sequence.request.logprobs);
      }
      sequence.tokens.push_back(step.token_id);
      event.text = sequence.continuation.push(step.token_id);
      event.finish_reason = sequence.continuation.finish_reason();
      if (events_.emplace_back(std::move(event)).is_last()) remove(sequence.id);
    }
  } catch (const std::exception&) {
    for (const Picks::Row& row : picks.rows) abort(row.id, std::current_exception());
  }
}

void Scheduler::leave_row(const Sequence& sequence) {
  const auto place = std::ranges::find(rows_, &sequence);
  if (place == rows_.end()) return;
  const int64_t row = place - rows_.begin();
  *place = rows_.back();
  rows_.pop_back();
  rows_changed_ = true;
  try {
    device_rows_.remove(row);
  } catch (const std::exception&) {
    abort_rows(std::current_exception());
  }
}

// Steps in flight may still write to its pages, but only past its tokens, and before their next
// holder does.
void Scheduler::release(Sequence& sequence) {
  if (prefilling_ == &sequence) prefilling_ = nullptr;
  leave_row(sequence);
  const int64_t known = std::min<int64_t>(sequence.length, std::ssize(sequence.tokens));
  allocator_.publish(sequence.lease, std::span(sequence.tokens).first(known));
  allocator_.release(sequence.lease);
  sequence.length = 0;
}

void Scheduler::remove(RequestId id) {
  const auto found = sequences_.find(id);
  if (found == sequences_.end()) return;
  waiting_.erase(id);
  release(found->second);
  sequences_.erase(found);
}

void Scheduler::abort(RequestId id, const std::exception_ptr& error) {
  if (!sequences_.contains(id)) return;
  events_.push_back({.request = id, .error = error});
  remove(id);
}

void Scheduler::abort_rows(const std::exception_ptr& error) {
  while (!rows_.empty()) abort(rows_.back()->id, error);
}

}  // namespace weft
