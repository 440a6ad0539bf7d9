#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <span>

#include "distributed/mpi.h"
#include "weft/distributed.h"

namespace weft::distributed {

/// What a process knows of its place in the job.
struct Process {
  explicit Process(const std::vector<std::string>& libraries) : mpi(libraries) {}

  Mpi mpi;
  int machine = 0, local_rank = 0, local_size = 1;
  /// Whether any machine has more ranks than cores, where MPI's own waits would starve the others.
  bool is_crowded = true;
};

/// Numbers in host memory, of a 32- or 64-bit real dtype.
struct HostArray {
  std::byte* data;
  int64_t count;
  DType dtype;
};

/// An MPI communicator, over host memory. A collective begins with meet().
class Group {
 public:
  using Op = Communicator::Op;

  /// It owns the handle.
  Group(Process& process, MpiHandle handle);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  Process& process() const { return process_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Sleeps until every rank is here. Throws unless they all have the same `purpose`, or if one
  /// has come to share a failure.
  void meet(std::string_view purpose);
  /// Called while an exception is handled. Tells the others at their next meeting, and throws.
  [[noreturn]] void share_failure();
  bool has_failed() const { return failure_ != nullptr; }

  void all_reduce(const HostArray& values, Op op);
  /// `part` takes this rank's share of `whole`.
  void reduce_scatter(const std::byte* whole, const HostArray& part, Op op);
  void broadcast(std::span<std::byte> bytes, int root);
  void all_gather(std::span<const std::byte> part, std::byte* whole);
  void barrier();
  std::shared_ptr<Group> split(int color, int key);
  void send(std::span<const std::byte> bytes, int to, int tag);
  void receive(std::span<std::byte> bytes, int from, int tag);

 private:
  using Clock = std::chrono::steady_clock;

  struct Failure {
    bool is_input = false;
    std::string text;
  };
  struct Attendance {
    bool agrees;
    std::optional<int> failed_rank;  ///< the lowest
  };

  /// Nothing if the others have not come by the deadline.
  std::optional<Attendance> attend(std::string_view purpose, bool failed,
                                   Clock::time_point deadline);
  std::exception_ptr learn_failure(int failed_rank, Failure own);
  bool wait(MpiHandle request, Clock::time_point deadline = Clock::time_point::max());
  template <class... Args>
  void run(size_t bytes, const char* blocking, const char* nonblocking, Args... args);

  Process& process_;
  Mpi& mpi_;
  MpiHandle handle_;
  int rank_ = 0, size_ = 1;
  int64_t ballot_[3] = {};  // MPI may still write to it after a meeting that was given up
  std::exception_ptr failure_;
};

}  // namespace weft::distributed
