// The stages of tokenizer.json. Its "truncation" and "padding" shape batches, not a text's ids.
#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "io/text_file.h"
#include "text/byte_spelling.h"
#include "text/hf/format.h"
#include "text/limits.h"
#include "text/pattern_dialect.h"
#include "text/piece_spelling.h"
#include "text/split_patterns.h"

namespace weft::text::hf {
namespace {

constexpr size_t max_steps = 64;

/// The steps of a stage, with every Sequence opened. `list` is the key of a Sequence's members.
std::vector<Json> steps_of(const Json& stage, std::string_view list) {
  if (stage.is_null()) return {};
  if (stage["type"].as_string() != "Sequence") return {stage};
  std::vector<Json> steps;
  const Json members = stage[list];
  for (const Json& member : members.items()) {
    for (const Json& step : steps_of(member, list)) steps.push_back(step);
    if (steps.size() > max_steps) stage.reject(message("has more than {} steps", max_steps));
  }
  return steps;
}

bool has_type(const Json& step, std::string_view type) { return step["type"].as_string() == type; }

void require(const Json& setting, const Json& value) {
  if (setting != value) refuse(setting);
}

void require_replacement(const Json& step, std::string_view old, std::string_view replacement) {
  require(step["pattern"], Json::object({{"String", old}}));
  require(step["content"], replacement);
}

void read_normalizer(const Json& stage, NormalizerSpec& normalizer) {
  for (const Json& step : steps_of(stage, "normalizers")) {
    if (has_type(step, "NFC")) {
      normalizer.nfc = true;
    } else if (has_type(step, "Prepend") && !normalizer.prepend_mark) {
      require(step["prepend"], space_mark);
      normalizer.prepend_mark = true;
    } else if (has_type(step, "Replace")) {
      require_replacement(step, " ", space_mark);
      normalizer.mark_spaces = true;
    } else {
      refuse(step["type"]);
    }
  }
}

MetaspaceSpec read_metaspace(const Json& step) {
  require(step["replacement"], space_mark);
  const bool prefix = step["add_prefix_space"].value_or(true);  // early files have only this
  const auto scheme =
      find_prepend_scheme(step["prepend_scheme"].value_or(prefix ? "always" : "never"));
  if (!scheme) refuse(step["prepend_scheme"]);
  return {*scheme, step["split"].value_or(true)};
}

SplitRule read_split(const Json& step) {
  const Json pattern = step["pattern"];
  const auto name = step["behavior"].as<std::string>();
  const auto behavior =
      std::ranges::find_if(split_behaviors, [&](const auto& row) { return row.first == name; });
  if (behavior == split_behaviors.end()) refuse(step["behavior"]);
  const bool is_literal = pattern.contains("String");
  const Json text = pattern[is_literal ? "String" : "Regex"];
  if (text.as_string().size() > max_split_pattern_bytes) {
    text.reject(message("is longer than the limit of {}", format_bytes(max_split_pattern_bytes)));
  }
  return {is_literal ? escape_pattern(text.as_string()) : text.as_string(), behavior->second,
          step["invert"].value_or(false)};
}

void read_pre_tokenizer(const Json& stage, TokenizerSpec& spec) {
  spec.bpe.alphabet = Alphabet::characters;
  for (const Json& step : steps_of(stage, "pretokenizers")) {
    if (spec.bpe.alphabet == Alphabet::bytes || spec.words.metaspace) {
      fail<UnsupportedError>(step.source(), "Weft lacks pre-tokenizers after {}, such as {}",
                             spec.words.metaspace ? "Metaspace" : "ByteLevel",
                             shown(step["type"].as_string()));
    }
    if (has_type(step, "ByteLevel") && !spec.has_space_marks()) {
      spec.bpe.alphabet = Alphabet::bytes;
      spec.words.prefix_space = step["add_prefix_space"].value_or(true);
      spec.words.gpt2_pattern = step["use_regex"].value_or(true);
    } else if (has_type(step, "Metaspace")) {
      spec.words.metaspace = read_metaspace(step);
    } else if (has_type(step, "Split")) {
      spec.words.rules.push_back(read_split(step));
    } else if (has_type(step, "Digits")) {
      const bool singly = step["individual_digits"].value_or(false);
      spec.words.rules.push_back({singly ? patterns::digit : patterns::digits});
    } else {
      refuse(step["type"]);
    }
  }
}

/// A token's meaning follows from how text is encoded. Only the leading space is the decoder's own.
void read_decoder(const Json& stage, TokenizerSpec& spec) {
  bool fused = false;
  for (const Json& step : steps_of(stage, "decoders")) {
    if (has_type(step, "Fuse")) {
      fused = true;
    } else if (has_type(step, "Replace") && spec.has_space_marks()) {
      require_replacement(step, space_mark, " ");
    } else if (has_type(step, "Metaspace") && spec.has_space_marks()) {
      spec.strips_space = read_metaspace(step).prepend != PrependScheme::never;
    } else if (has_type(step, "Strip") && fused && !spec.strips_space) {
      require(step["content"], " ");
      require(step["stop"], 0);
      spec.strips_space = step["start"] != Json(0);
      if (spec.strips_space) require(step["start"], 1);
    } else if (!has_type(step,
                         spec.bpe.alphabet == Alphabet::bytes ? "ByteLevel" : "ByteFallback")) {
      refuse(step["type"]);
    }
  }
}

void check_model(const Json& model) {
  // Early files have no type, and only BPE has merges.
  if (model["type"].value_or(model.contains("merges") ? "BPE" : "") != "BPE") {
    if (!model.is_object()) model.reject("must be an object");
    refuse(model["type"]);
  }
  if (model["dropout"].value_or(0.0) != 0) refuse(model["dropout"]);
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!model[affix].value_or("").empty()) refuse(model[affix]);
  }
}

void read_model(const Json& model, BpeSpec& bpe) {
  bpe.byte_fallback = model["byte_fallback"].value_or(false);
  if (bpe.byte_fallback && bpe.alphabet == Alphabet::bytes) refuse(model["byte_fallback"]);
  read_vocabulary(model["vocab"], bpe);
  read_merges(model["merges"], bpe);
  if (!model["unk_token"].is_null()) {
    bpe.unknown = find_spelled(bpe, model["unk_token"].as_string());
  }
  bpe.fuse_unknown = model["fuse_unk"].value_or(false);
  bpe.whole_words = model["ignore_merges"].value_or(false);
}

/// Takes the templates "$A" and "BOS $A".
void read_template(const Json& step, TokenizerSpec& spec) {
  const Json single = step["single"];
  const auto& pieces = single.items();
  if (pieces.size() == 1 && pieces[0].contains("Sequence")) return;
  if (pieces.size() != 2 || !pieces[0].contains("SpecialToken") ||
      !pieces[1].contains("Sequence") || spec.wants_bos) {
    refuse(single);
  }
  const Json field = step["special_tokens"][pieces[0]["SpecialToken"]["id"].as_string()]["ids"];
  const auto ids = field.as<std::vector<int32_t>>();
  if (ids.size() != 1) refuse(field);
  if (spec.bpe.vocabulary.kind(ids[0]) == TokenKind::unused) {
    field.reject("is outside the vocabulary");
  }
  spec.special_ids.bos = ids[0];
  spec.wants_bos = true;
}

}  // namespace

void refuse(const Json& setting) {
  fail<UnsupportedError>(setting.source(), "'{}' is {}, which Weft lacks",
                         escape_controls(setting.field()),
                         shown(setting.is_string() ? setting.as_string() : setting.dump()));
}

std::optional<PrependScheme> find_prepend_scheme(std::string_view name) {
  const auto found = std::ranges::find(prepend_schemes, name);
  if (found == prepend_schemes.end()) return std::nullopt;
  return static_cast<PrependScheme>(found - prepend_schemes.begin());
}

TokenizerSpec read_pipeline(const Json& root) {
  TokenizerSpec spec;
  check_model(root["model"]);
  read_normalizer(root["normalizer"], spec.normalizer);
  read_pre_tokenizer(root["pre_tokenizer"], spec);
  read_decoder(root["decoder"], spec);
  read_model(root["model"], spec.bpe);

  if (const Json entries = root["added_tokens"]; !entries.is_null()) {
    AddedTokenList added(spec);
    for (const Json& entry : entries.items()) added.add(entry, entry["id"].as<int32_t>());
  }
  for (const Json& step : steps_of(root["post_processor"], "processors")) {
    if (has_type(step, "TemplateProcessing")) {
      read_template(step, spec);
    } else if (!has_type(step, "ByteLevel")) {  // that one only moves offsets
      refuse(step["type"]);
    }
  }
  return spec;
}

}  // namespace weft::text::hf
