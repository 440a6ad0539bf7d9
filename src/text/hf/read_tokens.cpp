// Vocabularies, merges and added tokens.
#include <algorithm>

#include "core/fail.h"
#include "io/text_file.h"
#include "text/byte_spelling.h"
#include "text/hf/format.h"
#include "text/limits.h"

namespace weft::text::hf {
namespace {

/// Returns what is wrong with the merge, if anything.
std::optional<std::string> add_merge(std::string_view left, std::string_view right, BpeSpec& bpe) {
  if (const auto merge = find_merge(bpe, left, right)) {
    bpe.merges.push_back(*merge);
    return std::nullopt;
  }
  std::string lacking = std::string(left).append(right);
  if (!find_spelled(bpe, right)) lacking = right;
  if (!find_spelled(bpe, left)) lacking = left;
  return message("needs the token {}, which the vocabulary lacks", shown(lacking));
}

std::optional<std::string> add_merge(std::string_view line, BpeSpec& bpe) {
  if (std::ranges::count(line, ' ') != 1) return "must be two tokens with one space between them";
  const size_t space = line.find(' ');
  return add_merge(line.substr(0, space), line.substr(space + 1), bpe);
}

}  // namespace

std::string shown(std::string_view name) {
  constexpr size_t longest = 60;
  return message("'{}{}'", escape_controls(name.substr(0, longest)),
                 name.size() > longest ? "..." : "");
}

void read_vocabulary(const Json& tokens, BpeSpec& bpe) {
  if (tokens.members().empty()) tokens.reject("has no tokens");
  for (const auto& [spelling, id] : tokens.members()) add_spelled(bpe, id.as<int64_t>(), spelling);
}

void read_merges(const Json& merges, BpeSpec& bpe) {
  for (const Json& merge : merges.items()) {
    if (merge.is_array() && merge.items().size() != 2) merge.reject("must have two tokens");
    const auto fault = merge.is_array() ? add_merge(merge.items()[0].as_string(),
                                                    merge.items()[1].as_string(), bpe)
                                        : add_merge(merge.as_string(), bpe);
    if (fault) merge.reject(*fault);
  }
}

void read_merges_txt(std::string_view text, BpeSpec& bpe) {
  const size_t lines = std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  if (lines > max_merges) {
    fail<FormatError>("merges.txt", "it has {} lines, and the limit is {}", lines, max_merges);
  }
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    // No token has a space or a tab: both are spelled with other characters.
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    // Later lines that start with '#' are merges, such as "# #".
    if (line.empty() || (number == 1 && line.starts_with("#version"))) continue;
    if (const auto fault = add_merge(line, bpe)) {
      fail<FormatError>("merges.txt", "line {} {}", number, *fault);
    }
  }
}

AddedTokenList::AddedTokenList(TokenizerSpec& spec) : spec_(spec) {
  for (size_t i = 0; i < spec.added_tokens.size(); ++i) listed_[spec.added_tokens[i].text] = i;
  const Vocabulary& vocabulary = spec.bpe.vocabulary;
  for (int32_t id = 0; id < vocabulary.size(); ++id) {
    if (vocabulary.kind(id) == TokenKind::literal) literals_.emplace(vocabulary.bytes(id), id);
  }
}

std::optional<int32_t> AddedTokenList::find_in_table(const std::string& text) const {
  const auto literal = literals_.find(text);
  return literal != literals_.end() ? literal->second : find_spelled(spec_.bpe, text);
}

bool AddedTokenList::knows(const std::string& text) const {
  return listed_.contains(text) || find_in_table(text);
}

AddedToken& AddedTokenList::add(const Json& entry, std::optional<int32_t> id) {
  const Json fields = entry.is_string() ? Json::object({{"content", entry}}) : entry;
  const std::string text = fields["content"].as_string();
  if (text.empty()) entry.reject("is an empty token");
  const auto [place, is_new] = listed_.emplace(text, spec_.added_tokens.size());
  if (!is_new) return spec_.added_tokens[place->second];

  const auto in_table = find_in_table(text);
  if (in_table && id && *id != *in_table) {
    entry.reject(
        message("gives {} the id {}, but the vocabulary gives it {}", shown(text), *id, *in_table));
  }
  if (!id) id = in_table.value_or(spec_.bpe.vocabulary.size());
  if (!in_table) spec_.bpe.vocabulary.add(*id, text, TokenKind::added);
  const bool special = fields["special"].value_or(false);
  return spec_.added_tokens.emplace_back(
      AddedToken{.text = text,
                 .id = *id,
                 .special = special,
                 .normalized = fields["normalized"].value_or(!special && !entry.is_string()),
                 .single_word = fields["single_word"].value_or(false),
                 .strip_left = fields["lstrip"].value_or(false),
                 .strip_right = fields["rstrip"].value_or(false)});
}

}  // namespace weft::text::hf
