// How the members of the Llama family differ.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/fail.h"

namespace weft {

struct LlamaVariant {
  std::string_view name;        // "model_type" in config.json
  std::string_view class_name;  // in transformers
  int64_t default_context;
  int64_t default_head_size = 0;
  bool offers_attention_bias = false, offers_mlp_bias = false;
  bool has_qkv_bias = false, has_qk_norm = false;
};

inline const LlamaVariant& llama_variant(std::string_view name) {
  static constexpr LlamaVariant variants[] = {
      {.name = "llama",
       .class_name = "LlamaForCausalLM",
       .default_context = 2048,
       .offers_attention_bias = true,
       .offers_mlp_bias = true},
      {.name = "mistral", .class_name = "MistralForCausalLM", .default_context = 131072},
      {.name = "qwen2",
       .class_name = "Qwen2ForCausalLM",
       .default_context = 32768,
       .has_qkv_bias = true},
      {.name = "qwen3",
       .class_name = "Qwen3ForCausalLM",
       .default_context = 32768,
       .default_head_size = 128,
       .offers_attention_bias = true,
       .has_qk_norm = true}};
  for (const LlamaVariant& variant : variants) {
    if (variant.name == name) return variant;
  }
  fail<UnsupportedError>("llama", "\"{}\" is not one of llama, mistral, qwen2 and qwen3", name);
}

}  // namespace weft
