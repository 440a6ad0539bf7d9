#pragma once

#include <stdexcept>

namespace weft {

/// The base of everything that Weft throws. Messages read "[where] what".
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's arguments or files are at fault, so trying again cannot help.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A value is outside what the function accepts.
class ArgumentError : public InputError {
 public:
  using InputError::InputError;
};

/// Shapes or axes do not fit together.
class ShapeError : public InputError {
 public:
  using InputError::InputError;
};

/// An index, token id or position is outside its table.
class IndexError : public InputError {
 public:
  using InputError::InputError;
};

/// A file or model does not exist or may not be read.
class NotFoundError : public InputError {
 public:
  using InputError::InputError;
};

/// A file is malformed, truncated, inconsistent or past a size limit.
class FormatError : public InputError {
 public:
  using InputError::InputError;
};

/// The request is well formed, but Weft or this device lacks the op, dtype or feature.
class UnsupportedError : public InputError {
 public:
  using InputError::InputError;
};

/// The operating system failed a read or a write.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A download failed.
class NetworkError : public Error {
 public:
  using Error::Error;
};

/// There is no such adapter, or the device failed or was lost.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The device has too little memory, or the memory cap was reached.
class OutOfMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace weft
