#pragma once

#include <atomic>
#include <chrono>
#include <unordered_map>

#include "autograd/leaf_watch.h"
#include "core/backend.h"
#include "distributed/worker.h"
#include "weft/distributed.h"
#include "weft/optim/optimizer.h"

namespace weft::distributed {

/// Sums an optimizer's gradients over the ranks. Its flat buffers are cut into buckets, and a
/// bucket leaves for another thread as soon as backward has finished with it.
class GradientSum final : autograd::LeafWatch {
 public:
  /// Of one update.
  struct Times {
    double transfer_seconds = 0;  ///< spent summing, once all ranks had a bucket ready
    double wait_seconds = 0;      ///< from the end of backward until the sums were in place
    double overlapped_share = 0;  ///< of the values: those summed before backward ended
  };

  GradientSum(Communicator ranks, const optim::Optimizer& optimizer);

  /// Calls `backward`, which may be part of a captured step, and follows its progress.
  void watch(const std::function<void()>& backward);
  /// Call it before each pass, run or replayed. Buckets leave during one that `sends`, so no pass
  /// may follow that one before finish().
  void begin_pass(bool sends);
  /// Sums the remaining buckets and these small tensors, all in place, and waits for them.
  Times finish(const std::vector<Tensor>& scalars);
  /// After an error. Returns whether nothing had left, so that the update can start again.
  bool abandon();

 private:
  using Clock = std::chrono::steady_clock;

  struct Bucket {
    Tensor values;
    int64_t leaves = 0, unfinished = 0;
    std::vector<std::byte> host;  // for a GPU's values
    std::unique_ptr<PendingRead> download;
  };

  void cut(const optim::Block& block, int64_t bucket_size);
  void finished(const GradSlot& leaf) override;
  void reach(size_t bucket);
  void start_downloads();
  bool is_downloading(size_t bucket) const;
  void hand_over();
  void put_back();

  Communicator ranks_;
  Device device_;
  std::vector<Bucket> buckets_;  // of gradients, then of finish()'s scalars
  size_t gradient_buckets_ = 0;
  std::unordered_map<const GradSlot*, std::vector<size_t>> buckets_of_leaf_;

  bool sends_ = false;
  // The buckets in the order that backward finished them, which all ranks share, and how many of
  // them have come how far.
  std::vector<size_t> order_;
  size_t started_ = 0, handed_over_ = 0;
  double transfer_seconds_ = 0;  // the worker's, until it is idle
  std::atomic<int64_t> values_summed_ = 0;
  Worker worker_;
};

}  // namespace weft::distributed
