// Puts a tokenizer together from the files of a model folder.
#include <charconv>

#include "core/fail.h"
#include "text/hf/format.h"
#include "weft/io/model_files.h"

namespace weft {
namespace text::hf {
namespace {

constexpr const char* gpt2_end_of_text = "<|endoftext|>";

Json read_optional(const ModelFiles& files, std::string_view name) {
  return files.contains(name) ? read_json(files, name) : Json();
}

bool is_gpt2_class(const Json& config) {
  return config["tokenizer_class"].value_or("GPT2Tokenizer").starts_with("GPT2Tokenizer");
}

/// These two files hold no split pattern, so they suffice only for GPT-2's tokenizer class.
TokenizerSpec read_vocab_and_merges(const ModelFiles& files, const Json& config) {
  if (!is_gpt2_class(config)) {
    fail<UnsupportedError>(files.name(), "the tokenizer class {} needs a tokenizer.json",
                           shown(config["tokenizer_class"].as_string()));
  }
  if (config["add_eos_token"].value_or(false)) refuse(config["add_eos_token"]);
  TokenizerSpec spec{
      .words = {.prefix_space = config["add_prefix_space"].value_or(false), .gpt2_pattern = true},
      .wants_bos = config["add_bos_token"].value_or(false)};
  read_vocabulary(read_json(files, "vocab.json"), spec.bpe);
  read_merges_txt(files.read_text("merges.txt"), spec.bpe);
  return spec;
}

void read_added_tokens(const ModelFiles& files, const Json& config, AddedTokenList& added) {
  if (const Json entries = config["added_tokens_decoder"]; !entries.is_null()) {
    for (const auto& [key, entry] : entries.members()) {
      int32_t id = 0;
      const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
      if (error != std::errc() || end != key.data() + key.size()) entry.reject("is not an id");
      added.add(entry, id);
    }
  } else if (const Json ids = read_optional(files, "added_tokens.json"); !ids.is_null()) {
    for (const auto& [text, id] : ids.members()) added.add(text, id.as<int32_t>());
  }
}

/// As in transformers, a token that has a role is special, and is added if it is new.
void read_roles(const ModelFiles& files, const Json& config, AddedTokenList& added,
                SpecialIds& ids) {
  const Json map = read_optional(files, "special_tokens_map.json");
  const auto setting = [&](std::string_view key) {
    return config.contains(key) ? config[key] : map[key];
  };
  const auto add_special = [&](const Json& entry) {
    AddedToken& token = added.add(entry);
    token.special = true;
    return token.id;
  };
  const bool gpt2_defaults = is_gpt2_class(config) && added.knows(gpt2_end_of_text);
  for (const Role& role : roles) {
    Json entry = setting(role.key);
    if (gpt2_defaults && role.id != &SpecialIds::pad && !config.contains(role.key) &&
        !map.contains(role.key)) {
      entry = gpt2_end_of_text;
    }
    if (entry.is_null() || entry == Json("")) continue;
    const int32_t id = add_special(entry);
    if (!(ids.*role.id)) ids.*role.id = id;
  }
  for (const char* key : {"sep_token", "cls_token", "mask_token"}) {
    if (!setting(key).is_null()) add_special(setting(key));
  }
  for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
    if (const Json entries = setting(key); entries.is_array()) {
      for (const Json& entry : entries.items()) add_special(entry);
    }
  }
}

/// Unlike JSON, a merges.txt that was cut short still parses. Whole ones make all but a few tokens.
void check_merges_are_whole(const ModelFiles& files, const TokenizerSpec& spec) {
  constexpr int64_t reserved_tokens = 16;
  const int64_t expected = spec.bpe.vocabulary.size() - 256 - std::ssize(spec.added_tokens);
  const int64_t found = std::ssize(spec.bpe.merges);
  if (found + reserved_tokens >= expected) return;
  fail<FormatError>(files.name(),
                    "merges.txt has {} merges, but vocab.json needs {}; if the file was cut short, "
                    "fetch it again",
                    found, expected);
}

TokenizerSpec read_folder(const ModelFiles& files) {
  const Json config = read_optional(files, "tokenizer_config.json");
  if (config["split_special_tokens"].value_or(false)) refuse(config["split_special_tokens"]);
  const bool whole_pipeline = files.contains("tokenizer.json");
  TokenizerSpec spec = whole_pipeline ? read_pipeline(read_json(files, "tokenizer.json"))
                                      : read_vocab_and_merges(files, config);
  AddedTokenList added(spec);
  read_added_tokens(files, config, added);
  read_roles(files, config, added, spec.special_ids);
  if (!whole_pipeline) check_merges_are_whole(files, spec);
  if (spec.wants_bos && !spec.special_ids.bos) {
    config["add_bos_token"].reject("is true, but there is no bos_token");
  }
  return spec;
}

}  // namespace
}  // namespace text::hf

bool Tokenizer::present_in(const ModelFiles& files) {
  return files.contains("tokenizer.json") ||
         (files.contains("vocab.json") && files.contains("merges.txt"));
}

Tokenizer Tokenizer::load(const ModelFiles& files) {
  if (!present_in(files)) {
    fail<NotFoundError>(files.name(),
                        "the model has no tokenizer: it needs tokenizer.json, or vocab.json with "
                        "merges.txt");
  }
  return text::make_tokenizer(text::hf::read_folder(files));
}

}  // namespace weft
