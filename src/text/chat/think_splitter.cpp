#include "weft/text/think_splitter.h"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

constexpr std::string_view open_tag = "<think>";
constexpr std::string_view close_tag = "</think>";
constexpr std::string_view spaces = " \t\r\n";

std::string_view without_leading_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

std::string_view without_trailing_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

// Where the closing tag starts, or may yet start.
size_t find_close_tag(std::string_view text) {
  if (const size_t whole = text.find(close_tag); whole != std::string_view::npos) return whole;
  const size_t last = text.rfind('<');
  const bool begun = last != std::string_view::npos && close_tag.starts_with(text.substr(last));
  return begun ? last : text.size();
}

}  // namespace

ThinkSplitter::ThinkSplitter(std::string_view prompt) {
  if (without_trailing_space(prompt).ends_with(open_tag)) state_ = State::block_opened;
}

ReplyText ThinkSplitter::push(std::string_view piece) {
  held_ += piece;
  ReplyText out;
  while (advance(out)) {
  }
  return out;
}

ReplyText ThinkSplitter::finish() {
  const std::string rest = std::exchange(held_, {});
  if (state_ == State::reasoning) return {.reasoning = std::string(without_trailing_space(rest))};
  return {.content = rest};
}

// Moves what it can from `held_` to `out`, and says whether the state changed.
bool ThinkSplitter::advance(ReplyText& out) {
  const std::string_view held = held_;
  switch (state_) {
    case State::start: {
      const std::string_view text = without_leading_space(held);
      const bool opens = text.starts_with(open_tag);
      if (!opens && open_tag.starts_with(text)) return false;
      if (opens) held_ = std::string(text.substr(open_tag.size()));
      state_ = opens ? State::block_opened : State::content;
      return true;
    }
    case State::block_opened:
    case State::block_closed:
      held_ = std::string(without_leading_space(held));
      if (held_.empty()) return false;
      state_ = state_ == State::block_opened ? State::reasoning : State::content;
      return true;
    case State::reasoning: {
      const size_t tag = find_close_tag(held);
      const std::string_view certain = without_trailing_space(held.substr(0, tag));
      const bool closes = held.substr(tag).starts_with(close_tag);
      out.reasoning += certain;
      held_.erase(0, closes ? tag + close_tag.size() : certain.size());
      if (closes) state_ = State::block_closed;
      return closes;
    }
    case State::content:
      out.content += std::exchange(held_, {});
      return false;
  }
  return false;
}

}  // namespace weft
