// Joining the job that a launcher started, and leaving it.
#include <algorithm>
#include <thread>

#include "core/fail.h"
#include "distributed/group.h"
#include "distributed/launcher.h"
#include "distributed/system.h"

namespace weft {
namespace distributed {
namespace {

constexpr int mpi_thread_serialized = 2;

// Never destroyed, since it is needed at exit.
Group* world_to_leave = nullptr;

// A rank that exits without closing MPI makes the launcher end the others, which may be waiting.
void leave_job(int status) {
  Group& world = *world_to_leave;
  Mpi& mpi = world.process().mpi;
  if (mpi.is_broken || (status != 0 && !world.has_failed())) return;
  try {
    world.has_failed() ? world.barrier() : world.meet("its exit");
    mpi.call("MPI_Finalize");
  } catch (const Error&) {
    return;
  }
}

/// Returns false if the program had started MPI itself.
bool start_mpi(Mpi& mpi) {
  int was_started = 0, threads = 0;
  mpi.call("MPI_Initialized", &was_started);
  if (was_started != 0) {
    mpi.call("MPI_Query_thread", &threads);
  } else {
    mpi.call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr),
             mpi_thread_serialized, &threads);
  }
  if (threads < mpi_thread_serialized) {
    fail<CommunicationError>("mpi", "Weft needs MPI_THREAD_SERIALIZED or more");
  }
  return was_started == 0;
}

void find_neighbours(Group& world) {
  Process& process = world.process();
  Mpi& mpi = process.mpi;
  MpiHandle handle;
  mpi.call("MPI_Comm_split_type", mpi.world, mpi.split_by_machine, 0, mpi.no_info, &handle);
  Group machine(process, handle);
  process.machine = world.rank();
  machine.broadcast(std::as_writable_bytes(std::span(&process.machine, 1)), 0);
  process.local_rank = machine.rank();
  process.local_size = machine.size();
  int32_t is_crowded = machine.size() > static_cast<int>(std::thread::hardware_concurrency());
  world.all_reduce({reinterpret_cast<std::byte*>(&is_crowded), 1, DType::i32}, Group::Op::max);
  process.is_crowded = is_crowded != 0;
}

Communicator join_job() {
  const Launcher launcher = Launcher::detect();
  if (launcher.ranks == 1) return {};
  static auto* const process = new Process(launcher.libraries);
  Mpi& mpi = process->mpi;
  const bool owns_mpi = start_mpi(mpi);
  MpiHandle handle;
  mpi.call("MPI_Comm_dup", mpi.world, &handle);  // apart from the program's own messages
  const auto world = std::make_shared<Group>(*process, handle);
  if (world->size() != launcher.ranks) {
    fail<CommunicationError>("mpi",
                             "the launcher started {} ranks, but {} sees {}; name the launcher's "
                             "own library in WEFT_MPI_LIBRARY",
                             launcher.ranks, mpi.library_name(), world->size());
  }
  find_neighbours(*world);
  world_to_leave = world.get();
  if (owns_mpi) call_at_exit(leave_job);
  return Communicator(world);
}

}  // namespace
}  // namespace distributed

Communicator Communicator::world() {
  static const auto* const joined = new Communicator(distributed::join_job());
  return *joined;
}

int Communicator::machine() const { return group_ ? group_->process().machine : 0; }
int Communicator::local_rank() const { return group_ ? group_->process().local_rank : 0; }
int Communicator::local_size() const { return group_ ? group_->process().local_size : 1; }

std::string Communicator::device_name(std::string_view name) const {
  if (local_size() == 1 || (name != "auto" && name != "gpu")) return std::string(name);
  const std::vector<DeviceInfo> devices = Device::list();  // the CPU, then the best GPUs first
  if (devices.size() == 1) return std::string(name);
  const DeviceKind best = devices[1].kind;
  if (best == DeviceKind::software_gpu && name == "auto") return "cpu";
  return devices[1 + local_rank() % std::ranges::count(devices, best, &DeviceInfo::kind)].id;
}

}  // namespace weft
