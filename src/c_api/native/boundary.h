// What every function of the C API does at its edge: checks, errors, options and handles.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "core/fail.h"
#include "weft/c_api.h"
#include "weft/device.h"

struct weft_device {
  weft::Device device;
};

namespace weft::c_api {

class BufferTooSmall : public Error {
 public:
  using Error::Error;
};

/// Turns the exception in flight into a status and this thread's error text.
weft_status report_exception() noexcept;

/// One call from C, whose name starts the errors of its arguments.
struct Call {
  template <class T>
  T& required(T* pointer, const char* name) const {
    if (pointer == nullptr) refuse_null(name);
    return *pointer;
  }
  const char* text(const char* pointer, const char* name) const { return &required(pointer, name); }
  template <class T>
  std::span<T> array(T* data, size_t count, const char* name) const {
    if (count > 0 && data == nullptr) refuse_null(name);
    if (count > PTRDIFF_MAX / sizeof(T)) refuse("'{}' cannot have {} elements", name, count);
    return {data, count};
  }
  /// Where a new handle goes. It stays NULL on a failure.
  template <class T>
  T*& result(T** pointer, const char* name) const {
    return required(pointer, name) = nullptr;
  }

  /// The caller's struct, which may be of an older or a newer header: fields that it lacks are 0,
  /// and those that the library lacks must be.
  template <class Options>
  Options options(const Options* given) const {
    Options known{};
    if (given != nullptr) copy_options(given, &known, sizeof known);
    return known;
  }

  /// Stores the count of `values`, and copies them with `padding` zeros if there is a buffer.
  template <class T>
  void deliver(std::span<const T> values, T* buffer, size_t capacity, size_t& count,
               size_t padding = 0) const {
    count = values.size();
    if (buffer == nullptr && capacity == 0) return;
    if (buffer == nullptr) refuse("the buffer is NULL, but its capacity is {}", capacity);
    if (capacity < count + padding) {
      fail<BufferTooSmall>(function, "the buffer holds {}, and {} are needed", capacity,
                           count + padding);
    }
    std::fill_n(std::ranges::copy(values, buffer).out, padding, T{});
  }

  template <class... Args>
  [[noreturn]] void refuse(std::string_view format, const Args&... args) const {
    fail<ArgumentError>(function, format, args...);
  }
  [[noreturn]] void refuse_null(const char* name) const;
  void copy_options(const void* given, void* known, size_t known_size) const;

  const char* function;
};

/// Runs body(Call), and lets no exception out.
template <class Body>
weft_status guarded(const char* function, const Body& body) noexcept {
  try {
    body(Call{function});
    return WEFT_OK;
  } catch (...) {
    return report_exception();
  }
}

/// Deletes a handle on another thread, since that may wait for a GPU.
void free_later(void* handle, void (*destroy)(void*)) noexcept;
template <class Handle>
void free_later(Handle* handle) noexcept {
  free_later(handle, [](void* doomed) { delete static_cast<Handle*>(doomed); });
}

}  // namespace weft::c_api
