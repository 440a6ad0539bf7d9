#include "c_api/native/boundary.h"

#include <array>
#include <new>

#include "weft/generate/job.h"

namespace weft::c_api {
namespace {

// An array needs no memory at the time of a failure, and no destructor.
thread_local std::array<char, 2048> last_error_text{};

weft_status report(weft_status status, std::string_view text) {
  size_t length = std::min(text.size(), last_error_text.size() - 1);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  last_error_text[text.copy(last_error_text.data(), length)] = '\0';
  return status;
}

template <class E>
bool is_a(const std::exception& error) {
  return dynamic_cast<const E*>(&error) != nullptr;
}

weft_status status_of(const std::exception& error) {
  if (is_a<NotFoundError>(error)) return WEFT_ERROR_NOT_FOUND;
  if (is_a<FormatError>(error)) return WEFT_ERROR_FORMAT;
  if (is_a<UnsupportedError>(error)) return WEFT_ERROR_UNSUPPORTED;
  if (is_a<InputError>(error)) return WEFT_ERROR_ARGUMENT;
  if (is_a<IoError>(error)) return WEFT_ERROR_IO;
  if (is_a<NetworkError>(error)) return WEFT_ERROR_NETWORK;
  if (is_a<OutOfMemoryError>(error)) return WEFT_ERROR_OUT_OF_MEMORY;
  if (is_a<DeviceError>(error)) return WEFT_ERROR_DEVICE;
  if (is_a<BufferTooSmall>(error)) return WEFT_ERROR_TOO_SMALL;
  return WEFT_ERROR_INTERNAL;
}

}  // namespace

weft_status report_exception() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return report(WEFT_ERROR_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(status_of(error), error.what());
  } catch (...) {
    return report(WEFT_ERROR_INTERNAL, "an unknown exception");
  }
}

void Call::refuse_null(const char* name) const { refuse("'{}' is NULL", name); }

void Call::copy_options(const void* given, void* known, size_t known_size) const {
  constexpr size_t largest = 4096;
  size_t size = 0;
  std::memcpy(&size, given, sizeof size);
  if (size < sizeof size || size > largest || size % sizeof size != 0) {
    refuse("the options' struct_size is {}; set it to their sizeof", size);
  }
  const size_t shared = std::min(size, known_size);
  const auto unknown = std::span(static_cast<const char*>(given), size).subspan(shared);
  if (std::ranges::any_of(unknown, [](char byte) { return byte != 0; })) {
    fail<UnsupportedError>(function, "an option is set that version {} of the C API lacks",
                           WEFT_C_API_VERSION);
  }
  std::memcpy(known, given, shared);
}

void free_later(void* handle, void (*destroy)(void*)) noexcept {
  if (handle == nullptr) return;
  try {
    destroy_in_background(std::shared_ptr<void>(handle, destroy));
  } catch (const std::bad_alloc&) {
    return;  // shared_ptr has destroyed it
  }
}

}  // namespace weft::c_api

const char* weft_last_error() { return weft::c_api::last_error_text.data(); }
