// The one seam to WebGPU. A driver holds no policy, and never aborts or unwinds across it.
//
// A browser cannot block, so whatever takes time is started by one call and finished by
// weft_driver_poll. Calls on one device must not overlap.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftDriver WeftDriver;

/// Names a buffer, pipeline, bind group or submission. Never reused; 0 is nothing.
typedef uint64_t WeftHandle;

typedef enum {
  WEFT_DRIVER_OK,
  WEFT_DRIVER_PENDING,
  WEFT_DRIVER_OUT_OF_MEMORY,
  WEFT_DRIVER_LOST,
  WEFT_DRIVER_FAILED,
} WeftStatus;

enum {
  WEFT_FEATURE_F16 = 1,
  WEFT_FEATURE_SUBGROUPS = 2,
  WEFT_FEATURE_MATRICES = 4,
  WEFT_FEATURE_TIMESTAMPS = 8,
  WEFT_FEATURE_IMMEDIATES = 16,
  /// Shaders must enable subgroups, which wgpu's compiler refuses.
  WEFT_FEATURE_STANDARD_WGSL = 32,
  WEFT_FEATURE_INT64 = 64,
};

enum { WEFT_ADAPTER_DISCRETE, WEFT_ADAPTER_INTEGRATED, WEFT_ADAPTER_OTHER, WEFT_ADAPTER_SOFTWARE };
enum { WEFT_BUFFER_STORAGE, WEFT_BUFFER_UNIFORM, WEFT_BUFFER_READBACK };

typedef struct {
  uint64_t buffer_bytes;
  uint64_t binding_bytes;
  uint32_t storage_bindings;
  uint32_t workgroup_bytes;
  uint32_t workgroup_threads;
  uint32_t immediate_bytes;
} WeftLimits;

typedef struct {
  char name[128];
  char driver[128];
  uint32_t kind;
  uint32_t features;
  uint32_t subgroup_min;
  uint32_t subgroup_max;
  /// The sides of the square f16 fragments that sum in f32, or-ed together: 8, 16 or both.
  uint32_t matrix_sides;
  WeftLimits limits;
} WeftAdapter;

/// Its storage bindings are numbered from 0. Its parameters are immediates, or else a uniform
/// with a dynamic offset that follows them.
typedef struct {
  const char* label;
  const char* wgsl;
  uint32_t storage_bindings;
  uint32_t writable_mask;
  uint32_t parameter_bytes;
  bool immediates;
  bool uses_matrices;
} WeftPipeline;

typedef struct {
  WeftHandle buffer;
  uint64_t offset;
  uint64_t bytes;
} WeftBinding;

typedef struct {
  WeftHandle pipeline;
  WeftHandle bind_group;
  uint32_t groups[2];
  uint32_t parameter_offset;  ///< into WeftBatch::parameters, and into the uniform buffer alike
} WeftDispatch;

/// Dispatches in one pass, then an optional copy into a readback buffer.
typedef struct {
  const WeftDispatch* dispatches;
  uint64_t dispatch_count;
  const uint8_t* parameters;
  uint64_t parameter_bytes;
  WeftBinding read_source;
  WeftHandle read_target;
  /// An optional readback buffer that receives two u64 ticks a dispatch, each in its own pass.
  WeftHandle timestamps;
} WeftBatch;

/// Why this thread's last call failed.
const char* weft_driver_error(void);

/// Fills up to `*count` adapters, and sets `*count` to how many it filled.
WeftStatus weft_driver_list_adapters(WeftAdapter* adapters, uint32_t* count);

/// Starts opening a device; poll handle 0. `cache` is what weft_driver_pipeline_cache once gave.
WeftStatus weft_driver_open(uint32_t adapter, uint32_t features, const WeftLimits* limits,
                            const uint8_t* cache, uint64_t cache_bytes, WeftDriver** driver);
void weft_driver_close(WeftDriver* driver);

/// Compiled pipelines as bytes, valid until the next call; none where the platform keeps its own.
WeftStatus weft_driver_pipeline_cache(WeftDriver* driver, const uint8_t** data, uint64_t* bytes);
double weft_driver_seconds_per_tick(WeftDriver* driver);

WeftStatus weft_driver_create_buffer(WeftDriver* driver, uint32_t kind, uint64_t bytes,
                                     WeftHandle* buffer);
/// Takes effect after earlier submissions and before later ones. Whole 4-byte words only.
WeftStatus weft_driver_write_buffer(WeftDriver* driver, const WeftBinding* target,
                                    const void* data);
/// Copies out of a readback buffer, once the submission that filled it has been polled to its end.
WeftStatus weft_driver_read_buffer(WeftDriver* driver, WeftHandle buffer, void* data,
                                   uint64_t bytes);

/// Starts compiling; poll the pipeline. Shaders run without bounds checks where that is possible.
WeftStatus weft_driver_create_pipeline(WeftDriver* driver, const WeftPipeline* description,
                                       WeftHandle* pipeline);
WeftStatus weft_driver_create_bind_group(WeftDriver* driver, WeftHandle pipeline,
                                         const WeftBinding* bindings, uint32_t count,
                                         WeftHandle* bind_group);

WeftStatus weft_driver_submit(WeftDriver* driver, const WeftBatch* batch, WeftHandle* submission);

/// Whether the device (0), a pipeline or a submission is ready. `block` waits for that,
/// except on the web, where the answer may still be WEFT_DRIVER_PENDING.
WeftStatus weft_driver_poll(WeftDriver* driver, WeftHandle handle, bool block);

/// Work that is already submitted keeps what it uses.
void weft_driver_release(WeftDriver* driver, WeftHandle handle);

#ifdef __cplusplus
}
#endif
