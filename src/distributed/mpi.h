// MPI's C interface, found at run time so that one binary serves both ABIs and needs neither.
#pragma once

#include <mutex>
#include <string>
#include <vector>

namespace weft::distributed {

/// A communicator, datatype, op or request: a pointer in Open MPI, and an int in MPICH's ABI.
union MpiHandle {
  void* pointer = nullptr;
  int number;
};

struct MpiConstants {
  MpiHandle world, no_info, errors_return;
  MpiHandle byte, f32, f64, i32, u32, i64, u64;
  MpiHandle sum, product, min, max;
  void* in_place = nullptr;
  void* no_status = nullptr;
  int split_by_machine = 0;
};

class Mpi : public MpiConstants {
 public:
  /// Loads the first of these that loads. Throws CommunicationError.
  explicit Mpi(const std::vector<std::string>& libraries);

  const std::string& library_name() const { return name_; }

  /// Arguments must have the C function's own types, with MpiHandle for handles. Throws
  /// CommunicationError if it fails.
  template <class... Args>
  void call(const char* function, Args... args) {
    const std::lock_guard lock(mutex_);
    void* const address = find(function);
    check(function, has_pointer_handles_ ? invoke(address, pass<true>(args)...)
                                         : invoke(address, pass<false>(args)...));
  }

  /// Whether calls may be unfinished or have failed, so that MPI cannot be closed in order.
  bool is_broken = false;

 private:
  template <bool as_pointer, class T>
  static auto pass(T value) {
    if constexpr (!std::is_same_v<T, MpiHandle>) {
      return value;
    } else if constexpr (as_pointer) {
      return value.pointer;
    } else {
      return value.number;
    }
  }

  template <class... Args>
  static int invoke(void* address, Args... args) {
    return reinterpret_cast<int (*)(Args...)>(address)(args...);
  }

  void* find(const char* symbol) const;
  void check(const char* function, int code);
  MpiConstants open_mpi_constants() const;

  std::string name_;
  void* library_ = nullptr;
  bool has_pointer_handles_ = false;
  std::mutex mutex_;
};

}  // namespace weft::distributed
