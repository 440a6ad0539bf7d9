// Puts a tokenizer together from the files of a model folder.
#include <charconv>
#include <utility>

#include "core/fail.h"
#include "text/hf/format.h"
#include "text/pieces.h"
#include "text/sentencepiece_model.h"
#include "text/split_patterns.h"
#include "weft/io/model_files.h"

namespace weft::text::hf {
namespace {

constexpr const char* gpt2_end_of_text = "<|endoftext|>";

Json read_optional(const ModelFiles& files, std::string_view name) {
  return files.contains(name) ? read_json(files, name) : Json();
}

/// A model that names no class counts as GPT-2.
bool has_class(const Json& config, std::string_view name) {
  return config["tokenizer_class"].value_or("GPT2Tokenizer").starts_with(name);
}

bool has_vocab_and_merges(const ModelFiles& files) {
  return files.contains("vocab.json") && files.contains("merges.txt");
}

/// These two files hold no split pattern, so the tokenizer's class has to tell it.
TokenizerSpec read_vocab_and_merges(const ModelFiles& files, const Json& config) {
  TokenizerSpec spec{.words = {.prefix_space = config["add_prefix_space"].value_or(false)}};
  if (has_class(config, "GPT2Tokenizer")) {
    spec.words.gpt2_pattern = true;
  } else if (has_class(config, "Qwen2Tokenizer")) {
    spec.normalizer.nfc = true;
    spec.words.rules.push_back({patterns::qwen2});
  } else {
    fail<UnsupportedError>(files.name(), "the tokenizer class {} needs a tokenizer.json",
                           shown(config["tokenizer_class"].as_string()));
  }
  read_vocabulary(read_json(files, "vocab.json"), spec.bpe);
  read_merges_txt(files.read_text("merges.txt"), spec.bpe);
  return spec;
}

/// In transformers, this class places the leading space by its settings, whatever the file says.
void apply_llama_class(const Json& config, bool prefix_by_default, TokenizerSpec& spec) {
  if (!has_class(config, "LlamaTokenizer") || !spec.has_space_marks()) return;
  PrependScheme scheme = PrependScheme::never;
  if (config["add_prefix_space"].value_or(prefix_by_default)) {
    scheme = config["legacy"].value_or(false) ? PrependScheme::always : PrependScheme::first;
  }
  use_metaspace(scheme, spec);
}

std::string default_token(const Json& config, const Role& role) {
  if (has_class(config, "LlamaTokenizer")) return std::string(role.llama_default);
  return has_class(config, "GPT2Tokenizer") && role.id != &SpecialIds::pad ? gpt2_end_of_text : "";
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
  for (const Role& role : roles) {
    Json entry = setting(role.key);
    if (!config.contains(role.key) && !map.contains(role.key)) {
      if (const std::string token = default_token(config, role); added.knows(token)) entry = token;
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

void read_named_tokens(const ModelFiles& files, const Json& config, TokenizerSpec& spec) {
  AddedTokenList added(spec);
  read_added_tokens(files, config, added);
  read_roles(files, config, added, spec.special_ids);
}

/// For files that have no post-processor to say it.
void read_bos_setting(const Json& config, bool by_default, TokenizerSpec& spec) {
  if (config["add_eos_token"].value_or(false)) refuse(config["add_eos_token"]);
  spec.wants_bos = config["add_bos_token"].value_or(by_default);
  if (spec.wants_bos && !spec.special_ids.bos) {
    config["add_bos_token"].reject("is true, but there is no bos_token");
  }
}

}  // namespace

bool has_tokenizer(const ModelFiles& files) {
  return files.contains("tokenizer.json") || has_vocab_and_merges(files) ||
         files.contains("tokenizer.model");
}

TokenizerSpec read_folder(const ModelFiles& files) {
  const Json config = read_optional(files, "tokenizer_config.json");
  if (config["split_special_tokens"].value_or(false)) refuse(config["split_special_tokens"]);
  TokenizerSpec spec;
  if (files.contains("tokenizer.json")) {
    spec = read_pipeline(read_json(files, "tokenizer.json"));
    apply_llama_class(config, true, spec);
    read_named_tokens(files, config, spec);
  } else if (has_vocab_and_merges(files)) {
    spec = read_vocab_and_merges(files, config);
    read_named_tokens(files, config, spec);
    check_merges_are_whole(files, spec);
    read_bos_setting(config, false, spec);
  } else {
    spec = read_sentencepiece_model(*files.open("tokenizer.model"));
    apply_llama_class(config, spec.normalizer.prepend_mark, spec);
    const SpecialIds own = std::exchange(spec.special_ids, {});  // the settings outrank these
    read_named_tokens(files, config, spec);
    for (const Role& role : roles) {
      if (!(spec.special_ids.*role.id)) spec.special_ids.*role.id = own.*role.id;
    }
    read_bos_setting(config, spec.special_ids.bos.has_value(), spec);
  }
  return spec;
}

}  // namespace weft::text::hf
