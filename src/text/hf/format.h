// The parts of Hugging Face's tokenizer files, and the names that reading and writing share.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "io/json.h"
#include "text/spec.h"

namespace weft::text::hf {

inline constexpr std::array<std::pair<std::string_view, SplitBehavior>, 5> split_behaviors{{
    {"Isolated", SplitBehavior::isolated},
    {"Removed", SplitBehavior::removed},
    {"MergedWithPrevious", SplitBehavior::merged_with_previous},
    {"MergedWithNext", SplitBehavior::merged_with_next},
    {"Contiguous", SplitBehavior::contiguous},
}};

/// In the order of PrependScheme.
inline constexpr std::array<std::string_view, 3> prepend_schemes{"never", "first", "always"};

struct Role {
  std::string_view key;  ///< in tokenizer_config.json
  std::optional<int32_t> SpecialIds::* id;
  std::string_view llama_default;
};

inline constexpr std::array<Role, 4> roles{{
    {"bos_token", &SpecialIds::bos, "<s>"},
    {"eos_token", &SpecialIds::eos, "</s>"},
    {"unk_token", &SpecialIds::unknown, "<unk>"},
    {"pad_token", &SpecialIds::pad, ""},
}};

/// Throws UnsupportedError, naming the field and its value.
[[noreturn]] void refuse(const Json& setting);

/// A name from a file, short and safe enough to print.
std::string shown(std::string_view name);

/// Nothing for a name that is not among `prepend_schemes`.
std::optional<PrependScheme> find_prepend_scheme(std::string_view name);

/// Whether the model has the files that `read_folder` needs.
bool has_tokenizer(const ModelFiles& files);
TokenizerSpec read_folder(const ModelFiles& files);

/// Reads tokenizer.json.
TokenizerSpec read_pipeline(const Json& root);

/// The contents of tokenizer.json.
Json pipeline(const TokenizerSpec& spec);

/// Reads an object of tokens and their ids.
void read_vocabulary(const Json& tokens, BpeSpec& bpe);
/// Reads a list of "left right" or of ["left", "right"].
void read_merges(const Json& merges, BpeSpec& bpe);
void read_merges_txt(std::string_view text, BpeSpec& bpe);

/// Collects added tokens, which several files may name more than once.
class AddedTokenList {
 public:
  explicit AddedTokenList(TokenizerSpec& spec);

  /// `entry` is a string or an object with "content". A token that is already listed keeps its id
  /// and flags. Otherwise it takes `id`, or its id in the vocabulary, or the next free one.
  AddedToken& add(const Json& entry, std::optional<int32_t> id = std::nullopt);
  bool knows(const std::string& text) const;

 private:
  std::optional<int32_t> find_in_table(const std::string& text) const;

  TokenizerSpec& spec_;
  std::unordered_map<std::string, size_t> listed_;     // indexes into spec_.added_tokens
  std::unordered_map<std::string, int32_t> literals_;  // ids
};

}  // namespace weft::text::hf
