#pragma once

#include <memory>

#include "weft/io/model_files.h"

namespace weft::python {

/// What Python holds of an opened model.
struct OpenedFiles {
  std::shared_ptr<const ModelFiles> files;
};

}  // namespace weft::python
