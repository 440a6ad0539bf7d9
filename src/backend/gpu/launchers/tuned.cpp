#include "backend/gpu/launchers/tuned.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

// Long enough to hide the wait for the GPU, which takes about 0.2 ms.
constexpr double seconds_a_timing = 0.004;
// A GPU falls to its idle clock while kernels compile.
constexpr double seconds_to_raise_clock = 0.3;
constexpr size_t finalists = 3;
constexpr int final_rounds = 5;
// A smaller gain may be noise.
constexpr double share_to_beat = 0.97;

/// Points the context's launches at a capture, or at none, for a while.
class CaptureScope {
 public:
  CaptureScope(Context& context, Capture* capture)
      : context_(context), outer_(std::exchange(context.capture, capture)) {}
  CaptureScope(const CaptureScope&) = delete;
  CaptureScope& operator=(const CaptureScope&) = delete;
  ~CaptureScope() { context_.capture = outer_; }

 private:
  Context& context_;
  Capture* outer_;
};

/// Tiles add up in different orders, and results may be rounded to f16.
bool results_agree(const std::vector<float>& expected, const std::vector<float>& actual) {
  float largest = 0;
  for (const float value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return std::ranges::equal(expected, actual, [&](float a, float b) {
    return !std::isfinite(a) || std::abs(a - b) <= 0.01F * largest + 1e-6F;
  });
}

class Referee {
 public:
  Referee(Context& context, const Contest& contest)
      : context_(context),
        contest_(contest),
        memory_(
            Tensor::empty({view::extent(contest.out)}, contest.out.dtype(), contest.out.device())),
        out_(view::strided(memory_, contest.out.shape(), contest.out.strides(), 0)) {}

  /// The tiles that this adapter runs, with the shipped one's results.
  std::vector<size_t> qualify() const {
    const std::vector<float> expected = sample_of(0);
    std::vector<size_t> qualified = {0};
    for (size_t tile = 1; tile < contest_.tiles.size(); ++tile) {
      try {
        if (results_agree(expected, sample_of(tile))) {
          qualified.push_back(tile);
        } else {
          warn("{}: the tile {} gives other results here", contest_.problem, contest_.tiles[tile]);
        }
      } catch (const OutOfMemoryError&) {
        continue;                           // its partial sums do not fit beside the workload
      } catch (const DeviceError& error) {  // a loss shows again in the next call
        warn("{}: the tile {} failed: {}", contest_.problem, contest_.tiles[tile], error.what());
      }
    }
    return qualified;
  }

  /// Sets how many calls make a timing, and keeps the GPU busy for at least `seconds`.
  void warm_up(double seconds) {
    const double end = host_seconds() + seconds;
    for (int round = 0; round < 3 || host_seconds() < end; ++round) {
      const double each = seconds_of(0);
      calls_ = static_cast<int>(std::clamp(seconds_a_timing / each, 1.0, 1000.0));
      if (each > seconds_to_raise_clock) return;
    }
  }

  double seconds_of(size_t tile) const {
    Capture capture(context_);
    {
      const CaptureScope scope(context_, &capture);
      contest_.run(tile, out_);
    }
    context_.queue.synchronize();
    const double start = host_seconds();
    for (int call = 0; call < calls_; ++call) {
      capture.replay();
      context_.queue.flush_if_due();
    }
    context_.queue.synchronize();
    return (host_seconds() - start) / calls_;
  }

 private:
  std::vector<float> sample_of(size_t tile) const {
    view::fill(memory_, 0);
    contest_.run(tile, out_);
    const int64_t step = memory_.numel() / 16384 | 1;
    const Tensor sample = view::narrow(memory_, 0, 0, memory_.numel() / step, step);
    return view::contiguous(sample, DType::f32).to_vector();
  }

  Context& context_;
  const Contest& contest_;
  Tensor memory_, out_;
  int calls_ = 1;
};

}  // namespace

size_t hold_contest(Context& context, const Contest& contest) {
  const CaptureScope outside_any_step(context, nullptr);
  Referee referee(context, contest);
  const size_t pipelines = context.pipelines.size();
  std::vector<size_t> tiles = referee.qualify();
  const auto tried = static_cast<int>(tiles.size());
  const bool has_clocks = context.capabilities.adapter.kind != WEFT_ADAPTER_SOFTWARE;
  referee.warm_up(has_clocks && context.pipelines.size() > pipelines ? seconds_to_raise_clock : 0);

  std::vector<std::vector<double>> times(contest.tiles.size());
  const auto time_all = [&] {
    for (const size_t tile : tiles) {
      times[tile].push_back(referee.seconds_of(tile));
      std::ranges::sort(times[tile]);
    }
  };
  const auto median = [&](size_t tile) { return times[tile][times[tile].size() / 2]; };
  time_all();
  std::ranges::sort(tiles.begin() + 1, tiles.end(), {}, median);
  tiles.resize(std::min(tiles.size(), 1 + finalists));
  for (int round = 1; round < final_rounds; ++round) time_all();

  size_t winner = std::ranges::min(tiles, {}, median);
  if (median(winner) > share_to_beat * median(0)) winner = 0;
  context.tuning.search->report(
      {contest.problem, contest.tiles[0], contest.tiles[winner], median(0), median(winner), tried});
  return winner;
}

}  // namespace weft::gpu
