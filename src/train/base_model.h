// The model that a run fine-tunes.
#pragma once

#include <memory>

#include "weft/io/model_files.h"
#include "weft/models/transformer.h"
#include "weft/train/config.h"

namespace weft::train {

/// The model in `files`, with what should train unfrozen. Without `config.lora` that is all of it,
/// in f32 and with any adapter merged. With it, that is the files' adapter, or else a new one,
/// whose settings are then filled in. The config's precision has been chosen.
std::unique_ptr<Transformer> load_for_training(const ModelFiles& files, TrainConfig& config,
                                               const Device& device);

}  // namespace weft::train
