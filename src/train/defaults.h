// Where the settings that a user leaves empty come from.
#pragma once

#include <cstdint>

#include "weft/device.h"
#include "weft/models/transformer.h"
#include "weft/train/config.h"

namespace weft::train {

/// Whether it is the CPU, or a GPU that the CPU stands in for.
inline bool is_slow(DeviceKind device) {
  return device == DeviceKind::cpu || device == DeviceKind::software_gpu;
}

/// `config` over its preset, over the defaults that depend on nothing else. With `from`, the preset
/// loses what describes a new model.
TrainConfig with_preset(TrainConfig config);

/// "bpe:N", for a corpus of this size.
std::string default_bpe(uint64_t corpus_bytes);

/// Fills in the sizes of a new model. Bigger corpora and faster devices get bigger ones.
void choose_sizes(TrainConfig& config, int64_t tokens, DeviceKind device);
/// Fills in the batch for fine-tuning a model that has this context.
void choose_fine_tuning_sizes(TrainConfig& config, int64_t tokens, DeviceKind device,
                              int64_t model_context);
/// Before either, fills in a context that holds the longest conversation, as far as the device and
/// the model allow.
void choose_chat_context(TrainConfig& config, int64_t longest, DeviceKind device,
                         int64_t model_context);
/// After either, fills in the schedule and the rest.
void choose_schedule(TrainConfig& config, int64_t tokens, DeviceKind device);

/// Before all of these, fills in a run that someone watches: it shows learning within seconds, and
/// ends within minutes. `base` is the model to fine-tune, or null.
void choose_watched_run(TrainConfig& config, int64_t tokens, DeviceKind device,
                        const Transformer* base);

/// Turns the precision into the one that the device will use, with a warning if it was asked for
/// mixed in vain.
void choose_precision(TrainConfig& config, const Device& device);

}  // namespace weft::train
