#include "train/replicas.h"

namespace weft::train {

std::unique_ptr<Replicas> join_replicas(optim::Optimizer& /*optimizer*/,
                                        const TrainerOptions& /*options*/) {
  return std::make_unique<Replicas>();
}

}  // namespace weft::train
