#pragma once

#include <memory>

#include "train/dataset.h"
#include "train/run_folder.h"

namespace weft::train {

/// All that a run needs before it makes its optimizer.
struct Plan {
  /// Writes the model or its adapter, the tokenizer and the chat template.
  void save(const std::filesystem::path& folder) const;

  RunRecord record;  ///< every choice but the micro-batch is filled in
  Tokenizer tokenizer;
  std::optional<std::string> chat_template;  ///< Jinja
  Dataset train_data, val_data;
  std::unique_ptr<Transformer> model;
  std::optional<std::string> base_name;  ///< of the model that an adapter trains on
};

/// Reads the corpus and makes or loads the model. It reopens the folder of a run that resumes, and
/// leaves that of a new run to be created.
Plan make_plan(const TrainConfig& given, const RunOptions& options, RunFolder& folder);

/// The plan of a rank that follows the one whose record this is. It writes nothing in the folder.
Plan follow_plan(const RunRecord& leader, const RunOptions& options, const RunFolder& folder);

}  // namespace weft::train
