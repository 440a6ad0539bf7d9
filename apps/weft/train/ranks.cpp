#include "ranks.h"

#include <algorithm>
#include <map>
#include <thread>

#include "../output.h"
#include "core/fail.h"
#include "distributed/launcher.h"
#include "io/platform.h"

namespace weft::cli {

void on_all_ranks(const Context& context,
                  const std::function<void(const Context&, const Communicator&)>& work) {
  const Communicator ranks = Communicator::world();
  set_silent(ranks.rank() != 0);
  try {
    ranks.together([&] {
      Context own = context;
      own.device = ranks.device_name(context.device);
      if (context.threads == 0 && ranks.local_size() > 1) {
        const int cores = static_cast<int>(std::thread::hardware_concurrency());
        set_cpu_threads(std::clamp(cores / ranks.local_size(), 1, cpu_threads()));
      }
      work(own, ranks);
    });
  } catch (...) {
    if (!ranks.failed_together()) set_silent(false);
    throw;
  }
}

void show_devices(const Device& device, const Communicator& ranks) {
  if (ranks.size() == 1) return;
  const std::vector<std::string> devices = ranks.all_gather_text(device.describe());
  std::map<std::string, std::vector<std::string>> users;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    users[devices[rank]].push_back(std::to_string(rank));
  }
  for (const auto& [name, list] : users) {
    print_status(message("rank{} {}: {}", list.size() > 1 ? "s" : "", join(list, ", "), name));
  }
  const Communicator machine = ranks.split(ranks.machine());
  const int sharing = static_cast<int>(
      std::ranges::count(machine.all_gather_text(device.info().id), device.info().id));
  const Tensor most = ranks.all_reduce(Tensor::from<int32_t>({device.is_cpu() ? 1 : sharing}, {}),
                                       Communicator::Op::max);
  if (const auto count = most.item<int32_t>(); count > 1) {
    warn("{} ranks share one GPU, which is slower than one rank a GPU", count);
  }
}

bool any_interrupted(const Communicator& ranks) {
  const Tensor own = Tensor::from<int32_t>({platform::interrupted() ? 1 : 0}, {});
  return ranks.all_reduce(own).item<int32_t>() > 0;
}

void refuse_several_ranks(std::string_view command) {
  if (distributed::Launcher::detect().ranks > 1) {
    fail<ArgumentError>(command, "this command is one process; only train runs under mpirun");
  }
}

}  // namespace weft::cli
