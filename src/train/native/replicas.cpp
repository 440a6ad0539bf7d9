#include "train/replicas.h"

#include "core/fail.h"
#include "core/view.h"
#include "distributed/gradient_sum.h"
#include "distributed/group.h"
#include "weft/ops/in_place.h"

namespace weft::train {
namespace {

class MpiReplicas final : public Replicas {
 public:
  MpiReplicas(const Communicator& ranks, const optim::Optimizer& optimizer)
      : ranks_(ranks), loss_(optimizer.loss()), gradients_(ranks, optimizer) {}

  int64_t all_reduce(int64_t value, Communicator::Op op) override {
    return ranks_.all_reduce(Tensor::from<int64_t>({value}, {}), op).item<int64_t>();
  }
  Tensor sum(Tensor x) override { return ranks_.all_reduce(x); }

  void watch(const std::function<void()>& backward) override { gradients_.watch(backward); }
  void begin_pass(bool sends) override { gradients_.begin_pass(sends); }
  Communication finish(const Tensor& metrics) override {
    const auto [transfer, wait, overlapped] =
        gradients_.finish(metrics.defined() ? std::vector{loss_, metrics} : std::vector{loss_});
    return {transfer, wait, overlapped};
  }
  bool abandon() override { return gradients_.abandon(); }

 private:
  Communicator ranks_;
  Tensor loss_;
  distributed::GradientSum gradients_;
};

}  // namespace

std::unique_ptr<Replicas> join_replicas(optim::Optimizer& optimizer,
                                        const TrainerOptions& options) {
  const Communicator& ranks = options.ranks;
  if (ranks.size() == 1) return std::make_unique<Replicas>();
  if (options.batch.rows < ranks.size()) {
    fail<ArgumentError>("trainer", "a batch of {} has no row for some of the {} ranks",
                        options.batch.rows, ranks.size());
  }
  std::string sizes;
  for (const optim::Block& block : optimizer.blocks()) {
    sizes += message("{}{}", sizes.empty() ? "" : " + ", block.parameters.numel());
  }
  ranks.group().meet(
      message("step {} of training {} values in {} precision, batch {} x {}, seed {}",
              optimizer.steps(), sizes, optimizer.is_mixed_precision() ? "mixed" : "f32",
              options.batch.rows, options.batch.context, options.seed));
  for (const optim::Block& block : optimizer.blocks()) {
    // In pieces, so that the copies on their way need little memory.
    constexpr int64_t piece = 1 << 20;
    for (int64_t start = 0; start < block.parameters.numel(); start += piece) {
      const Tensor values = view::narrow(block.parameters, 0, start,
                                         std::min(piece, block.parameters.numel() - start));
      assign(values, ranks.broadcast(values));
    }
  }
  optimizer.refresh_half_copies();
  return std::make_unique<MpiReplicas>(ranks, optimizer);
}

}  // namespace weft::train
