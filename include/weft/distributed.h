#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/error.h"
#include "weft/tensor.h"

namespace weft {

namespace distributed {
class Group;
}

/// MPI could not be used, or another rank failed.
class CommunicationError : public Error {
 public:
  using Error::Error;
};

/// Processes that work together, each known by its rank. Copies name the same group.
///
/// Every rank makes the same calls in the same order, from one thread at a time, with tensors of
/// one shape and dtype; ranks that disagree all throw ArgumentError. Only send and receive involve
/// just two. Tensors may be on any device and pass through host memory. A result is a new tensor on
/// its input's device, outside the autograd graph.
class Communicator {
 public:
  enum class Op { sum, product, min, max };

  /// This process alone.
  Communicator() = default;
  /// All the processes that mpirun started, or else this one alone. The first call under mpirun
  /// loads MPI, which is closed when the process exits. Throws CommunicationError.
  static Communicator world();

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// Names this process's machine: the lowest rank of the world there.
  int machine() const;
  /// This process's place among the world's processes on its machine, and their count.
  int local_rank() const;
  int local_size() const;
  /// For Device::open. "auto" and "gpu" become one of the machine's best kind of GPU, dealt out in
  /// turn by local_rank(). Other names stay as they are.
  std::string device_name(std::string_view name = "auto") const;

  Tensor all_reduce(const Tensor& x, Op op = Op::sum) const;
  /// The root's x. That of the others gives only the device.
  Tensor broadcast(const Tensor& x, int root = 0) const;
  /// Every rank's x in rank order, along a new first axis.
  Tensor all_gather(const Tensor& x) const;
  /// The same for texts, which may differ in length.
  std::vector<std::string> all_gather_text(std::string_view text) const;
  /// This rank's slice of all_reduce(x, op), whose first axis size() must divide.
  Tensor reduce_scatter(const Tensor& x, Op op = Op::sum) const;
  void barrier() const;
  /// The group of those that pass the same color, ranked by key and then by their rank here.
  Communicator split(int color, int key = 0) const;

  /// May wait until the other rank receives. Tensors of one tag, from 0 to 32767, arrive in order.
  void send(const Tensor& x, int to, int tag = 0) const;
  Tensor receive(int from, const Device& device = Device::cpu(), int tag = 0) const;

  /// Calls `work`, and waits for the others. If it throws on any rank, all throw that error, from
  /// their next call on this group: an InputError as one, and any other as CommunicationError.
  /// Rank 0 throws its own errors unchanged. The group is of no use after that.
  void together(const std::function<void()>& work) const;
  /// Whether all ranks know of such an error. One that they do not hear of within ten seconds is
  /// thrown by its own rank alone, whose exit makes mpirun end the others.
  bool failed_together() const;

  // For the library's own use.
  explicit Communicator(std::shared_ptr<distributed::Group> group);
  /// Only if size() > 1.
  distributed::Group& group() const { return *group_; }

 private:
  std::shared_ptr<distributed::Group> group_;
  int rank_ = 0, size_ = 1;
};

}  // namespace weft
