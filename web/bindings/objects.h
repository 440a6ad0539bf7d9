// The objects that JavaScript holds by number.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "weft/error.h"

namespace weft::web {

/// The base of what a handle stands for. A call that uses one keeps it alive, and fails at its
/// next wait once the object is closed.
struct Object {
  virtual ~Object() = default;

  bool closed = false;
};

class ClosedError : public Error {
 public:
  ClosedError() : Error("[weft] this object, or the model that it uses, has been closed") {}
};

/// Closing any of `owners` closes the object too.
int32_t add_object(std::shared_ptr<Object> object,
                   std::vector<std::shared_ptr<Object>> owners = {});
/// Throws ClosedError.
std::shared_ptr<Object> find_object(int32_t handle);
/// Does nothing if it is already closed.
void close_object(int32_t handle);

}  // namespace weft::web
