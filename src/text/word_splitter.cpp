#include "text/word_splitter.h"

#include <string>

namespace weft::text {
namespace {

constexpr std::string_view gpt2_pattern =
    R"('(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

/// Whether two neighbouring stretches, each a delimiter or not, belong to one piece.
bool joins(SplitBehavior behavior, bool left_delimits, bool right_delimits) {
  switch (behavior) {
    case SplitBehavior::merged_with_previous:
      return !left_delimits && right_delimits;
    case SplitBehavior::merged_with_next:
      return left_delimits && !right_delimits;
    case SplitBehavior::contiguous:
      return left_delimits == right_delimits;
    default:
      return false;
  }
}

}  // namespace

WordSplitter::WordSplitter(const WordSplitSpec& spec)
    : prefix_space_before_(spec.prefix_space ? spec.rules.size() : std::string::npos) {
  for (const SplitRule& rule : spec.rules) {
    steps_.push_back({Pattern(rule.pattern), rule.behavior, rule.invert});
  }
  if (spec.gpt2_pattern) steps_.push_back({Pattern(gpt2_pattern), SplitBehavior::isolated, false});
}

void WordSplitter::split_from(size_t index, std::string_view text, const Visitor& visit) const {
  if (text.empty()) return;
  std::string spaced;
  if (index == prefix_space_before_ && text[0] != ' ') text = spaced.append(" ").append(text);
  if (index == steps_.size()) return visit(text);

  const Step& step = steps_[index];
  size_t start = 0;  // the piece in hand is [start, end), and its last stretch may be a delimiter
  size_t end = 0;
  bool delimits = false;
  const auto release = [&] {
    if (!delimits || step.behavior != SplitBehavior::removed) {
      split_from(index + 1, text.substr(start, end - start), visit);
    }
    start = end;
  };
  const auto extend_to = [&](size_t position, bool matched) {
    if (!joins(step.behavior, delimits, matched != step.invert)) release();
    end = position;
    delimits = matched != step.invert;
  };
  step.pattern.for_each_match(text, [&](size_t match_start, size_t match_end) {
    if (match_start > end) extend_to(match_start, false);
    extend_to(match_end, true);
  });
  if (end < text.size()) extend_to(text.size(), false);
  release();
}

}  // namespace weft::text
