#pragma once

#include <optional>
#include <variant>

#include "c_api/native/boundary.h"
#include "weft/generate/job.h"

struct weft_model {
  weft::LoadedModel loaded;
};

struct weft_job {
  std::variant<weft::LoadJob, weft::TextJob> job;
  weft_update update{};
  weft::TextUpdate text;  ///< what `update` points into
  /// A load's model, between the look that found it and weft_job_take_model.
  std::unique_ptr<weft_model> model;
  bool has_loaded = false;
};
