// The part of a plan that reads: the corpora, the tokenizer and the tokens.
#pragma once

#include <optional>
#include <string>

#include "train/corpus.h"
#include "train/plan.h"

namespace weft::train {

struct Corpora {
  explicit Corpora(const TrainConfig& config);
  std::string digest() const { return data.digest() + (val_data ? "+" + val_data->digest() : ""); }

  Corpus data;
  std::optional<Corpus> val_data;
};

/// `base` holds the model to fine-tune, if there is one.
Tokenizer choose_tokenizer(TrainConfig& config, const Corpora& corpora, const ModelFiles* base,
                           const RunOptions& options);

/// Fills in the plan's two datasets. Conversations also settle its context and its chat template,
/// where those are open. `base` is as above, and the plan then holds that model.
void read_datasets(Plan& plan, const Corpora& corpora, const ModelFiles* base, DeviceKind device);

}  // namespace weft::train
