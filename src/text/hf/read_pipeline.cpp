// The stages of tokenizer.json. Its "truncation" and "padding" shape batches, not a text's ids.
#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "io/text_file.h"
#include "text/hf/format.h"
#include "text/pattern_dialect.h"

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

SplitRule read_split(const Json& step) {
  const Json pattern = step["pattern"];
  const auto name = step["behavior"].as<std::string>();
  const auto behavior =
      std::ranges::find_if(split_behaviors, [&](const auto& row) { return row.first == name; });
  if (behavior == split_behaviors.end()) refuse(step["behavior"]);
  return {pattern.contains("String") ? escape_pattern(pattern["String"].as_string())
                                     : pattern["Regex"].as_string(),
          behavior->second, step["invert"].value_or(false)};
}

void read_pre_tokenizer(const Json& stage, TokenizerSpec& spec) {
  spec.bpe.alphabet = Alphabet::characters;
  for (const Json& step : steps_of(stage, "pretokenizers")) {
    if (spec.bpe.alphabet == Alphabet::bytes) {
      fail<UnsupportedError>(step.source(), "Weft lacks pre-tokenizers after ByteLevel, such as {}",
                             shown(step["type"].as_string()));
    }
    if (has_type(step, "ByteLevel")) {
      spec.bpe.alphabet = Alphabet::bytes;
      spec.words.prefix_space = step["add_prefix_space"].value_or(true);
      spec.words.gpt2_pattern = step["use_regex"].value_or(true);
    } else if (has_type(step, "Split")) {
      spec.words.rules.push_back(read_split(step));
    } else if (has_type(step, "Digits")) {
      const bool singly = step["individual_digits"].value_or(false);
      spec.words.rules.push_back({singly ? R"(\p{N})" : R"(\p{N}+)"});
    } else {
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
  if (model["byte_fallback"].value_or(false)) refuse(model["byte_fallback"]);
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!model[affix].value_or("").empty()) refuse(model[affix]);
  }
}

void read_model(const Json& model, BpeSpec& bpe) {
  read_vocabulary(model["vocab"], bpe);
  read_merges(model["merges"], bpe);
  if (!model["unk_token"].is_null())
    bpe.unknown = find_spelled(bpe, model["unk_token"].as_string());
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

TokenizerSpec read_pipeline(const Json& root) {
  TokenizerSpec spec;
  check_model(root["model"]);
  for (const Json& step : steps_of(root["normalizer"], "normalizers")) {
    if (!has_type(step, "NFC")) refuse(step["type"]);
    spec.nfc = true;
  }
  read_pre_tokenizer(root["pre_tokenizer"], spec);
  for (const Json& step : steps_of(root["decoder"], "decoders")) {
    const bool undoes_bytes = has_type(step, "ByteLevel") && spec.bpe.alphabet == Alphabet::bytes;
    if (!undoes_bytes && !has_type(step, "Fuse")) refuse(step["type"]);
  }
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
