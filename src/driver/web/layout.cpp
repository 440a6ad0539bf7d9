// What driver.js assumes of driver.h.
#include <cstddef>

#include "driver/driver.h"

static_assert(WEFT_DRIVER_PENDING == 1 && WEFT_DRIVER_OUT_OF_MEMORY == 2 &&
              WEFT_DRIVER_FAILED == 4);
static_assert(WEFT_FEATURE_F16 == 1 && WEFT_FEATURE_SUBGROUPS == 2 &&
              WEFT_FEATURE_STANDARD_WGSL == 32);
static_assert(WEFT_ADAPTER_INTEGRATED == 1 && WEFT_ADAPTER_SOFTWARE == 3);
static_assert(WEFT_BUFFER_UNIFORM == 1 && WEFT_BUFFER_READBACK == 2);

static_assert(offsetof(WeftAdapter, kind) == 256 && offsetof(WeftAdapter, limits) == 280);
static_assert(offsetof(WeftLimits, storage_bindings) == 16 && sizeof(WeftLimits) == 32);
static_assert(offsetof(WeftPipeline, wgsl) == 4 && offsetof(WeftPipeline, writable_mask) == 12);
static_assert(offsetof(WeftBinding, bytes) == 16 && sizeof(WeftBinding) == 24);
static_assert(offsetof(WeftDispatch, parameter_offset) == 24 && sizeof(WeftDispatch) == 32);
static_assert(offsetof(WeftBatch, dispatch_count) == 8 && offsetof(WeftBatch, read_source) == 32 &&
              offsetof(WeftBatch, read_target) == 56);
