#include "distributed/gradient_sum.h"

#include <algorithm>

#include "autograd/graph.h"
#include "backend/gpu/adapters.h"
#include "core/fail.h"
#include "core/rounding.h"
#include "core/view.h"
#include "distributed/group.h"

namespace weft::distributed {
namespace {

// In elements. Smaller buckets leave sooner, and larger ones spend less on latency.
constexpr int64_t smallest_bucket = 16 << 10, largest_bucket = 4 << 20, wanted_buckets = 8;

template <class Duration>
double seconds_of(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace

GradientSum::GradientSum(Communicator ranks, const optim::Optimizer& optimizer)
    : ranks_(std::move(ranks)), device_(optimizer.device()) {
  int64_t total = 0;
  for (const optim::Block& block : optimizer.blocks()) total += block.gradients.numel();
  const int64_t bucket_size =
      std::clamp(round_up(ceil_div(total, wanted_buckets), 64), smallest_bucket, largest_bucket);
  for (const optim::Block& block : optimizer.blocks()) cut(block, bucket_size);
  gradient_buckets_ = buckets_.size();
}

void GradientSum::cut(const optim::Block& block, int64_t bucket_size) {
  const size_t first_bucket = buckets_.size();
  const int64_t size = block.gradients.numel();
  for (int64_t start = 0; start < size; start += bucket_size) {
    buckets_.push_back(
        {view::narrow(block.gradients, 0, start, std::min(bucket_size, size - start))});
  }
  for (const auto& [parameter, offset] : block.members) {
    const int64_t last = offset + parameter.tensor.numel() - 1;
    for (int64_t i = offset / bucket_size; i <= last / bucket_size; ++i) {
      buckets_of_leaf_[&autograd::slot_of(parameter.tensor)].push_back(first_bucket + i);
      ++buckets_[first_bucket + i].leaves;
    }
  }
}

void GradientSum::watch(const std::function<void()>& backward) {
  struct Scope {
    ~Scope() { autograd::watch_leaves(outer); }
    autograd::LeafWatch* outer;
  } const scope{autograd::watch_leaves(this)};
  for (Bucket& bucket : buckets_) bucket.unfinished = bucket.leaves;
  backward();
}

void GradientSum::finished(const GradSlot& leaf) {
  const auto found = buckets_of_leaf_.find(&leaf);
  if (found == buckets_of_leaf_.end()) return;
  for (const size_t bucket : found->second) {
    if (--buckets_[bucket].unfinished > 0) continue;
    if (!device_.is_cpu()) gpu::call_in_replays(device_, [this, bucket] { reach(bucket); });
    reach(bucket);
  }
}

void GradientSum::begin_pass(bool sends) {
  sends_ = sends;
  order_.clear();
  started_ = handed_over_ = 0;
  transfer_seconds_ = 0;
  values_summed_ = 0;
}

void GradientSum::reach(size_t bucket) {
  order_.push_back(bucket);
  if (!sends_) return;
  start_downloads();
  while (handed_over_ < started_ && !is_downloading(order_[handed_over_])) hand_over();
}

// A download joins the GPU's queue here, between the kernels that fill the bucket and the rest.
void GradientSum::start_downloads() {
  for (; started_ < order_.size(); ++started_) {
    Bucket& bucket = buckets_[order_[started_]];
    if (!device_.is_cpu()) bucket.download = device_.backend().start_read(bucket.values);
  }
}

bool GradientSum::is_downloading(size_t bucket) const {
  return buckets_[bucket].download && !buckets_[bucket].download->ready();
}

/// Gives the next bucket to the worker, once it is on the host.
void GradientSum::hand_over() {
  const size_t index = order_[handed_over_];
  Bucket& bucket = buckets_[index];
  HostArray array{nullptr, bucket.values.numel(), bucket.values.dtype()};
  if (bucket.download) {
    bucket.host.resize(byte_size(array.dtype, array.count));
    std::exchange(bucket.download, nullptr)->finish(bucket.host);
  }
  array.data = device_.is_cpu() ? host_pointer(bucket.values) : bucket.host.data();
  ++handed_over_;
  worker_.push([this, index, array] {
    ranks_.group().meet(message("gradient bucket {}, of {} values", index, array.count));
    const Clock::time_point start = Clock::now();
    ranks_.group().all_reduce(array, Communicator::Op::sum);
    transfer_seconds_ += seconds_of(Clock::now() - start);
    values_summed_ += array.count;
  });
}

// Not before backward has ended: an upload may wait for all the work in the GPU's queue.
void GradientSum::put_back() {
  for (size_t done = 1; done <= order_.size(); ++done) {
    if (const auto error = worker_.wait(order_.size() - done)) std::rethrow_exception(error);
    const Bucket& bucket = buckets_[order_[done - 1]];
    if (!device_.is_cpu()) bucket.values.write_bytes(bucket.host);
    storage_of(bucket.values).mark_changed();
  }
}

GradientSum::Times GradientSum::finish(const std::vector<Tensor>& scalars) {
  buckets_.resize(gradient_buckets_);
  for (const Tensor& values : scalars) buckets_.push_back({values});
  // These hold parameters that the loss does not depend on, or the scalars.
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    if (std::ranges::find(order_, bucket) == order_.end()) order_.push_back(bucket);
  }
  start_downloads();

  // A GPU is still at work on backward, and the last download is behind all of that.
  int64_t summed_in_time = values_summed_;
  while (is_downloading(order_.back()) && handed_over_ < started_) {
    summed_in_time = values_summed_;
    hand_over();
  }
  const Clock::time_point ended = Clock::now();
  while (handed_over_ < started_) hand_over();
  put_back();
  return {transfer_seconds_, seconds_of(Clock::now() - ended),
          static_cast<double>(summed_in_time) / static_cast<double>(values_summed_)};
}

bool GradientSum::abandon() {
  worker_.wait(0);
  for (Bucket& bucket : buckets_) bucket.download.reset();
  return handed_over_ == 0;
}

}  // namespace weft::distributed
