#pragma once

#include <memory>

#include "train/run_folder.h"

namespace weft::train {

/// All that a run needs before it makes its optimizer.
struct Plan {
  RunRecord record;  ///< every choice but the micro-batch is filled in
  Tokenizer tokenizer;
  TokenData train_tokens, val_tokens;
  std::unique_ptr<Transformer> model;
};

/// Reads the corpus and makes or loads the model. It reopens the folder of a run that resumes, and
/// leaves that of a new run to be created.
Plan make_plan(const TrainConfig& given, const RunOptions& options, RunFolder& folder);

}  // namespace weft::train
