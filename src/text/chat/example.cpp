// Finding the assistant's tokens in a conversation.
#include <algorithm>

#include "core/fail.h"
#include "text/chat/template_impl.h"
#include "weft/error.h"

namespace weft {
namespace {

using jinja::Output;
using jinja::Span;

constexpr size_t npos = std::string::npos;
// Each block costs two encodings of the text up to it, which the template's steps do not count.
constexpr size_t most_blocks_a_message = 64;

template <class Sequence>
size_t common_prefix(const Sequence& a, const Sequence& b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

// The text of one message, and of those next to it.
struct Neighbourhood {
  size_t previous_end = 0;
  size_t begin = npos;  // if the message left no text
  size_t end = 0;
  size_t next_begin = npos;
};

Neighbourhood find_message(const Output& output, int index, int message_count) {
  Neighbourhood found;
  for (const Span& span : output.spans) {
    if (span.origin == index) {
      found.begin = std::min(found.begin, span.begin);
      found.end = span.end;
    } else if (span.origin == index - 1) {
      found.previous_end = span.end;
    } else if (span.origin > index && span.origin < message_count) {
      found.next_begin = std::min(found.next_begin, span.begin);
    }
  }
  return found;
}

// A reply starts where the prompt for it parts from the whole conversation. Some templates lay
// earlier turns out differently once they are not the last; there it starts with its own text.
size_t reply_start(const Neighbourhood& place, size_t prompt_agrees) {
  const bool covers_previous = prompt_agrees > 0 && prompt_agrees >= place.previous_end;
  return covers_previous ? std::min(place.begin, prompt_agrees) : place.begin;
}

// Past the `turn_end` that follows `from` and starts before `limit`, or npos.
size_t find_turn_end(std::string_view text, std::string_view turn_end, size_t from, size_t limit) {
  const size_t at = turn_end.empty() ? npos : text.substr(0, limit).find(turn_end, from);
  return at == npos ? npos : at + turn_end.size();
}

// A block may leave the end of the turn just outside it.
void include_turn_end(Span& block, std::string_view text, std::string_view turn_end) {
  const std::string_view mark = jinja::strip_leading_space(turn_end);
  const std::string_view after = jinja::strip_leading_space(text.substr(block.end));
  if (!mark.empty() && after.starts_with(mark))
    block.end = text.size() - after.size() + mark.size();
}

// Some templates close the last turn in a way of its own. Others write `turn_end` only between
// turns, which would not teach the last one to end.
size_t end_last_turn(std::string& text, size_t reply_end, std::string_view turn_end) {
  const size_t visible = jinja::strip_trailing_space(text).size();
  if (visible > reply_end) return visible;
  text.resize(reply_end);
  text += turn_end;
  return text.size();
}

}  // namespace

ChatExample ChatTemplate::encode_example(std::span<const ChatMessage> messages,
                                         const ChatOptions& options) const {
  ChatOptions whole = options;
  ChatOptions prompt = options;
  whole.generation_prompt = false;
  prompt.generation_prompt = true;
  Output output = impl_->render(messages, whole);
  if (output.generated.size() > most_blocks_a_message * messages.size()) {
    fail<FormatError>("chat template", "it writes more than {} generation blocks for each message",
                      most_blocks_a_message);
  }
  const std::string& turn_end = impl_->turn_end;
  const auto prompt_agrees = [&](int index) -> size_t {
    try {
      return common_prefix(impl_->render(messages.first(index), prompt).text, output.text);
    } catch (const InputError&) {
      return 0;  // such as a template that refuses an empty conversation
    }
  };

  std::vector<Span> replies = output.generated;
  for (Span& block : replies) include_turn_end(block, output.text, turn_end);
  const auto count = static_cast<int>(messages.size());
  for (int i = 0; i < count && output.generated.empty(); ++i) {
    if (messages[i].role != "assistant") continue;
    const Neighbourhood place = find_message(output, i, count);
    const size_t begin = reply_start(place, prompt_agrees(i));
    if (begin == npos) continue;
    const size_t text_end = std::max(begin, place.end);
    size_t end = find_turn_end(output.text, turn_end, text_end, place.next_begin);
    if (end == npos && i + 1 == count) end = end_last_turn(output.text, text_end, turn_end);
    replies.push_back({begin, end == npos ? text_end : end});
  }

  ChatExample example{.ids = impl_->encode(output, output.text.size(), options)};
  example.assistant_mask.resize(example.ids.size());
  for (const Span& reply : replies) {
    // A token that lies across either edge counts as the assistant's.
    const size_t first = common_prefix(example.ids, impl_->encode(output, reply.begin, options));
    const std::vector<int32_t> through = impl_->encode(output, reply.end, options);
    const size_t last =
        std::min({common_prefix(example.ids, through) + 1, through.size(), example.ids.size()});
    for (size_t i = first; i < last; ++i) example.assistant_mask[i] = 1;
  }
  return example;
}

}  // namespace weft
