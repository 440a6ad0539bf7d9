#pragma once

#include <deque>
#include <map>
#include <set>

#include "generate/batch_rows.h"
#include "generate/continuation.h"
#include "generate/page_allocator.h"

namespace weft {

/// Decides what a batch computes next, and turns what comes back into events.
///
/// A request waits, has its prompt read, and then holds a row until its last step has started.
/// Prompts are read one at a time, so each finds the pages of those that arrived just before it.
class Scheduler {
 public:
  struct Limits {
    int64_t context, max_running, prefill_chunk;
  };

  /// The pool has a context's worth of pages, and one more.
  Scheduler(const LanguageModel& model, const KvPool& pool, const Limits& limits);

  /// The request is checked, and its max_tokens fit the context.
  RequestId submit(BatchRequest request, Continuation continuation);
  void cancel(RequestId id);

  bool done() const { return sequences_.empty() && events_.empty(); }
  bool poll();
  std::vector<BatchEvent> step();
  BatchStatus status() const;

 private:
  struct Sequence {
    RequestId id;
    BatchRequest request;
    Continuation continuation;
    std::vector<int32_t> tokens;  // the prompt, and the picks that the host has read
    int64_t final_length;         // the last pick is never fed back
    int64_t length = 0;           // in the cache, once the work that has started is done
    PageLease lease;
    std::optional<int64_t> cached_tokens;
  };

  // Picks on their way to the host.
  struct Picks {
    struct Row {
      RequestId id;
      std::optional<Readback> logprobs;
    };
    std::vector<Row> rows;
    Readback details;
  };

  void start_work();
  void decode();
  bool make_room();
  void prefill();
  bool admit();
  void read_prompt(Sequence& sequence, int64_t count);
  void start_reading(int64_t first_row, const Tensor& logits);

  bool oldest_is_ready() const;
  void take_oldest();

  void leave_row(const Sequence& sequence);
  void release(Sequence& sequence);
  void remove(RequestId id);
  void abort(RequestId id, const std::exception_ptr& error);
  void abort_rows(const std::exception_ptr& error);

  Limits limits_;
  size_t steps_in_flight_;
  int64_t pages_;
  PageAllocator allocator_;
  BatchRows device_rows_;
  RequestId last_id_ = 0;
  std::map<RequestId, Sequence> sequences_;
  std::set<RequestId> waiting_;
  Sequence* prefilling_ = nullptr;
  std::vector<Sequence*> rows_;
  bool rows_changed_ = false;
  std::deque<Picks> in_flight_;
  std::vector<BatchEvent> events_;
};

}  // namespace weft
