#pragma once

#include "weft/train/trainer.h"

namespace weft::train {

/// How many rows of a batch are estimated to fit in one pass, beside what the device holds now.
int64_t rows_that_fit(const Transformer& model, const TrainerOptions& options, bool mixed);

/// The size of equal parts of `rows`, as few as there can be with at most `limit` rows each.
int64_t even_part(int64_t rows, int64_t limit);

}  // namespace weft::train
