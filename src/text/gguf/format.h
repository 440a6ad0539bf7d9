// The names that reading and writing GGUF's vocabularies share.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "text/spec.h"

namespace weft::text::gguf {

namespace keys {
inline constexpr std::string_view model = "tokenizer.ggml.model";
inline constexpr std::string_view pre = "tokenizer.ggml.pre";
inline constexpr std::string_view tokens = "tokenizer.ggml.tokens";
inline constexpr std::string_view types = "tokenizer.ggml.token_type";
inline constexpr std::string_view scores = "tokenizer.ggml.scores";
inline constexpr std::string_view merges = "tokenizer.ggml.merges";
inline constexpr std::string_view add_bos = "tokenizer.ggml.add_bos_token";
inline constexpr std::string_view add_eos = "tokenizer.ggml.add_eos_token";
inline constexpr std::string_view add_space_prefix = "tokenizer.ggml.add_space_prefix";
inline constexpr std::string_view nfc = "tokenizer.ggml.normalizer.nfc";
inline constexpr std::string_view chat_template = "tokenizer.chat_template";
/// Metaspace's setting, which is finer than `add_space_prefix`. llama.cpp ignores it.
inline constexpr std::string_view prepend_scheme = "tokenizer.weft.prepend_scheme";
}  // namespace keys

struct Role {
  std::string_view key;
  std::optional<int32_t> SpecialIds::* id;
  int32_t llama_default;  ///< what a missing key means for the model "llama"
};

inline constexpr std::array<Role, 4> roles{{
    {"tokenizer.ggml.bos_token_id", &SpecialIds::bos, 1},
    {"tokenizer.ggml.eos_token_id", &SpecialIds::eos, 2},
    {"tokenizer.ggml.unknown_token_id", &SpecialIds::unknown, 0},
    {"tokenizer.ggml.padding_token_id", &SpecialIds::pad, -1},
}};

/// What a value of "tokenizer.ggml.pre" stands for.
struct PreTokenizer {
  std::vector<std::string_view> names;  ///< the first is the one to write
  WordSplitSpec words;
  bool whole_words = false;
  bool wants_bos = false;  ///< unless the file says otherwise
};

const std::vector<PreTokenizer>& pre_tokenizers();

}  // namespace weft::text::gguf
