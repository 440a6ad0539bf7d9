#include "text/token_finder.h"

#include <algorithm>
#include <utility>

#include "text/unicode.h"

namespace weft::text {
namespace {

bool touches_word(std::string_view before, std::string_view after) {
  return (!before.empty() && is_word_char(last_char(before).code)) ||
         (!after.empty() && is_word_char(first_char(after).code));
}

std::string_view without_trailing_space(std::string_view text) {
  while (!text.empty() && is_whitespace(last_char(text).code)) {
    text.remove_suffix(last_char(text).size);
  }
  return text;
}

size_t skip_space(std::string_view text, size_t at) {
  while (at < text.size() && is_whitespace(first_char(text.substr(at)).code)) {
    at += first_char(text.substr(at)).size;
  }
  return at;
}

}  // namespace

std::span<const TextRange> overlapping(std::span<const TextRange> ranges, TextRange part) {
  const auto first = std::ranges::upper_bound(ranges, part.start, {}, &TextRange::end);
  return {first, std::ranges::lower_bound(first, ranges.end(), part.end, {}, &TextRange::start)};
}

TokenFinder::TokenFinder(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::erase_if(tokens_, [](const AddedToken& token) { return token.text.empty(); });
  std::ranges::stable_sort(tokens_, {}, &AddedToken::text);
  for (const AddedToken& token : tokens_) starts_token_[static_cast<uint8_t>(token.text[0])] = true;
}

// The last token that does not sort after the text is either its longest prefix, or shares with it
// a start that every such prefix lies within.
const AddedToken* TokenFinder::longest_prefix(std::string_view text) const {
  while (true) {
    const auto after = std::ranges::upper_bound(tokens_, text, std::less{}, &AddedToken::text);
    if (after == tokens_.begin()) return nullptr;
    const AddedToken& candidate = *std::prev(after);
    if (text.starts_with(candidate.text)) return &candidate;
    text = {text.begin(), std::ranges::mismatch(text, candidate.text).in1};
  }
}

void TokenFinder::split(std::string_view text, std::span<const TextRange> plain_ranges,
                        const std::function<void(std::string_view)>& visit_text,
                        const std::function<void(int32_t)>& visit_token) const {
  size_t done = 0;
  for (size_t at = 0; at < text.size();) {
    const bool may_start = starts_token_[static_cast<uint8_t>(text[at])];
    const AddedToken* token = may_start ? longest_prefix(text.substr(at)) : nullptr;
    const size_t start = at;
    at += token ? token->text.size() : 1;
    if (!token || (token->special && !overlapping(plain_ranges, {start, at}).empty())) continue;
    if (token->single_word && touches_word(text.substr(0, start), text.substr(at))) continue;

    std::string_view before = text.substr(done, std::max(start, done) - done);
    if (token->strip_left) before = without_trailing_space(before);
    if (!before.empty()) visit_text(before);
    visit_token(token->id);
    done = token->strip_right ? skip_space(text, std::max(at, done)) : at;
  }
  if (done < text.size()) visit_text(text.substr(done));
}

}  // namespace weft::text
