// Lets tests make the driver seem to fail.
#pragma once

#include "driver/driver.h"

namespace weft::gpu {

enum class DriverCall { create_buffer, write, read, compile, bind, submit, poll };

/// Asked before each call on any open GPU. Any answer but WEFT_DRIVER_OK stands in for the
/// driver's.
using FaultHook = WeftStatus (*)(DriverCall call);

/// Null removes it.
void set_fault_hook(FaultHook hook);

}  // namespace weft::gpu
