#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "backend/gpu/runtime/buffer_pool.h"
#include "backend/gpu/runtime/capture.h"
#include "backend/gpu/runtime/pipeline_file.h"
#include "backend/gpu/runtime/tuning.h"

namespace weft::gpu {

/// Everything that belongs to one open GPU. Hold `mutex` to use any of it.
struct Context {
  explicit Context(const Capabilities& allowed)
      : capabilities(allowed),
        driver(with_report_binding(allowed), load_pipeline_file(allowed)),
        bind_groups(driver),
        queue(driver, allowed),
        checks(allowed.checks_bounds ? std::make_unique<BoundsChecks>(driver, queue) : nullptr),
        pool(driver, allowed, queue, bind_groups, checks.get(), mutex),
        tuning(allowed) {}

  uint64_t binding_bytes() const { return capabilities.limits().binding_bytes; }

  std::recursive_mutex mutex;
  const Capabilities capabilities;
  const DriverDevice driver;
  std::unordered_map<std::string, Pipeline> pipelines;
  BindGroups bind_groups;
  Queue queue;
  const std::unique_ptr<BoundsChecks> checks;  ///< null unless they are on
  BufferPool pool;
  Tuning tuning;
  Capture* capture = nullptr;  ///< the one under way
};

}  // namespace weft::gpu
