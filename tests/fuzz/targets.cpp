#include "fuzz/targets.h"

namespace weft::fuzz {

std::span<const Target* const> targets() {
  static const Target* const all[] = {&safetensors_target, &gguf_target,      &npy_target,
                                      &idx_target,         &tokenizer_target, &config_target,
                                      &template_target,    &request_target,   &corpus_target};
  return all;
}

}  // namespace weft::fuzz
