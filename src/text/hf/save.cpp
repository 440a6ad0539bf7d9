// Writes tokenizer.json and tokenizer_config.json.
#include <algorithm>
#include <system_error>

#include "io/atomic_file.h"
#include "text/byte_spelling.h"
#include "text/hf/format.h"
#include "text/piece_spelling.h"
#include "text/tokenizer_impl.h"

namespace weft {
namespace text::hf {
namespace {

Json of_type(std::string_view type) { return Json::object({{"type", type}}); }

/// `list` is the key of a Sequence's members.
Json stage(std::string_view list, const std::vector<Json>& steps) {
  if (steps.size() > 1) return of_type("Sequence").set(list, steps);
  return steps.empty() ? Json() : steps[0];
}

Json replace(std::string_view old, std::string_view replacement) {
  return of_type("Replace")
      .set("pattern", Json::object({{"String", old}}))
      .set("content", replacement);
}

Json normalizer(const NormalizerSpec& spec) {
  std::vector<Json> steps;
  if (spec.nfc) steps.push_back(of_type("NFC"));
  if (spec.prepend_mark) steps.push_back(of_type("Prepend").set("prepend", space_mark));
  if (spec.mark_spaces) steps.push_back(replace(" ", space_mark));
  return stage("normalizers", steps);
}

Json byte_level(const WordSplitSpec& words) {
  return Json::object({{"type", "ByteLevel"},
                       {"add_prefix_space", words.prefix_space},
                       {"trim_offsets", true},
                       {"use_regex", words.gpt2_pattern}});
}

Json added_tokens(std::vector<AddedToken> tokens) {
  std::ranges::sort(tokens, {}, &AddedToken::id);  // transformers numbers them in this order
  Json list = Json::array();
  for (const AddedToken& token : tokens) {
    list.push_back(Json::object({{"id", token.id},
                                 {"content", token.text},
                                 {"single_word", token.single_word},
                                 {"lstrip", token.strip_left},
                                 {"rstrip", token.strip_right},
                                 {"normalized", token.normalized},
                                 {"special", token.special}}));
  }
  return list;
}

Json pre_tokenizer(const TokenizerSpec& spec) {
  std::vector<Json> steps;
  for (const SplitRule& rule : spec.words.rules) {
    const auto behavior = std::ranges::find_if(
        split_behaviors, [&](const auto& row) { return row.second == rule.behavior; });
    steps.push_back(Json::object({{"type", "Split"},
                                  {"pattern", Json::object({{"Regex", rule.pattern}})},
                                  {"behavior", behavior->first},
                                  {"invert", rule.invert}}));
  }
  if (spec.bpe.alphabet == Alphabet::bytes) steps.push_back(byte_level(spec.words));
  if (const auto metaspace = spec.words.metaspace) {
    steps.push_back(
        Json::object({{"type", "Metaspace"},
                      {"replacement", space_mark},
                      {"prepend_scheme", prepend_schemes[static_cast<size_t>(metaspace->prepend)]},
                      {"split", metaspace->split}}));
  }
  return stage("pretokenizers", steps);
}

Json decoder(const TokenizerSpec& spec) {
  std::vector<Json> steps;
  const bool bytes = spec.bpe.alphabet == Alphabet::bytes;
  if (bytes) steps.push_back(byte_level(spec.words));
  if (spec.has_space_marks()) steps.push_back(replace(space_mark, " "));
  if (spec.bpe.byte_fallback) steps.push_back(of_type("ByteFallback"));
  if (!bytes || spec.strips_space) steps.push_back(of_type("Fuse"));
  if (spec.strips_space) {
    steps.push_back(of_type("Strip").set("content", " ").set("start", 1).set("stop", 0));
  }
  return stage("decoders", steps);
}

Json bos_template(const TokenizerSpec& spec) {
  const int32_t id = *spec.special_ids.bos;
  const std::string name = spelling_of(spec.bpe, id);
  const auto piece = [](std::string_view kind, std::string_view piece_id, int type) {
    return Json::object({{std::string(kind), Json::object({{"id", piece_id}, {"type_id", type}})}});
  };
  const Json token =
      Json::object({{"id", name}, {"ids", Json::array({id})}, {"tokens", Json::array({name})}});
  return Json::object(
      {{"type", "TemplateProcessing"},
       {"single", Json::array({piece("SpecialToken", name, 0), piece("Sequence", "A", 0)})},
       {"pair", Json::array({piece("SpecialToken", name, 0), piece("Sequence", "A", 0),
                             piece("SpecialToken", name, 1), piece("Sequence", "B", 1)})},
       {"special_tokens", Json::object({{name, token}})}});
}

Json unknown_token(const BpeSpec& bpe) {
  if (bpe.unknown) return spelling_of(bpe, *bpe.unknown);
  // Without a name here, transformers drops an unknown character. With one that the vocabulary
  // lacks, it raises an error, as Weft does.
  return bpe.alphabet == Alphabet::characters ? Json("<no such character>") : Json();
}

Json model(const BpeSpec& bpe) {
  Json vocab = Json::object();
  for (int32_t id = 0; id < bpe.vocabulary.size(); ++id) {
    const TokenKind kind = bpe.vocabulary.kind(id);
    if (kind == TokenKind::regular || kind == TokenKind::literal) {
      vocab.set(spelling_of(bpe, id), id);
    }
  }
  Json merges = Json::array();
  for (const Merge& merge : bpe.merges) {
    merges.push_back(Json::array({spelling_of(bpe, merge.left), spelling_of(bpe, merge.right)}));
  }
  return Json::object({{"type", "BPE"},
                       {"unk_token", unknown_token(bpe)},
                       {"fuse_unk", bpe.fuse_unknown},
                       {"byte_fallback", bpe.byte_fallback},
                       {"ignore_merges", bpe.whole_words},
                       {"vocab", vocab},
                       {"merges", merges}});
}

// The generic class takes tokenizer.json as it is. A model's own class would put its usual stages
// in place of these.
Json config(const TokenizerSpec& spec) {
  Json result = Json::object({{"tokenizer_class", "PreTrainedTokenizerFast"},
                              {"add_prefix_space", spec.words.prefix_space},
                              {"clean_up_tokenization_spaces", false},
                              {"model_input_names", Json::array({"input_ids", "attention_mask"})}});
  for (const Role& role : roles) {
    const auto id = spec.special_ids.*role.id;
    // Naming an ordinary token here would make it special, and so change how text is cut.
    const auto token = std::ranges::find(spec.added_tokens, id.value_or(-1), &AddedToken::id);
    result.set(role.key, token != spec.added_tokens.end() ? Json(token->text) : Json());
  }
  if (spec.chat_template) result.set("chat_template", *spec.chat_template);
  return result;
}

}  // namespace

Json pipeline(const TokenizerSpec& spec) {
  return Json::object({{"version", "1.0"},
                       {"added_tokens", added_tokens(spec.added_tokens)},
                       {"normalizer", normalizer(spec.normalizer)},
                       {"pre_tokenizer", pre_tokenizer(spec)},
                       {"post_processor", spec.wants_bos ? bos_template(spec) : Json()},
                       {"decoder", decoder(spec)},
                       {"model", model(spec.bpe)}});
}

}  // namespace text::hf

void Tokenizer::save(const std::filesystem::path& folder) const {
  std::error_code ignored;  // the writes below say what is wrong with the folder
  std::filesystem::create_directories(folder, ignored);
  write_file_atomically(folder / "tokenizer.json", text::hf::pipeline(impl_->spec).dump() + "\n");
  write_file_atomically(folder / "tokenizer_config.json",
                        text::hf::config(impl_->spec).dump(2) + "\n");
}

}  // namespace weft
