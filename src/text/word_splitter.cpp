#include "text/word_splitter.h"

#include <string>

#include "text/piece_spelling.h"
#include "text/split_patterns.h"

namespace weft::text {
namespace {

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
    : prefix_space_before_(spec.prefix_space ? spec.rules.size() : std::string::npos),
      metaspace_(spec.metaspace) {
  for (const SplitRule& rule : spec.rules) {
    steps_.push_back({Pattern(rule.pattern), rule.behavior, rule.invert});
  }
  if (spec.gpt2_pattern) {
    steps_.push_back({Pattern(patterns::gpt2), SplitBehavior::isolated, false});
  }
}

void WordSplitter::split_at_marks(std::string_view text, Place place, const Visitor& visit) const {
  std::string marked = mark_spaces(text);
  const bool prepends =
      metaspace_->prepend == PrependScheme::first
          ? place == Place::start
          : metaspace_->prepend == PrependScheme::always && place != Place::continuation;
  if (prepends && !marked.starts_with(space_mark)) marked.insert(0, space_mark);
  for (std::string_view rest = marked; !rest.empty();) {
    const std::string_view word =
        metaspace_->split ? rest.substr(0, rest.find(space_mark, 1)) : rest;
    visit(word);
    rest.remove_prefix(word.size());
  }
}

void WordSplitter::split_from(size_t index, std::string_view text, Place place,
                              const Visitor& visit) const {
  if (text.empty()) return;
  std::string spaced;
  if (index == prefix_space_before_ && text[0] != ' ' && place != Place::continuation) {
    text = spaced.append(" ").append(text);
  }
  if (index == steps_.size()) return metaspace_ ? split_at_marks(text, place, visit) : visit(text);

  const Step& step = steps_[index];
  size_t start = 0;  // the piece in hand is [start, end), and its last stretch may be a delimiter
  size_t end = 0;
  bool delimits = false;
  const auto release = [&] {
    if (!delimits || step.behavior != SplitBehavior::removed) {
      split_from(index + 1, text.substr(start, end - start), start == 0 ? place : Place::later,
                 visit);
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
