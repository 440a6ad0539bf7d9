#pragma once

#include <string>
#include <string_view>

namespace weft {

/// Part of a reply. Its reasoning comes before its content.
struct ReplyText {
  std::string reasoning;
  std::string content;

  bool operator==(const ReplyText&) const = default;
};

/// Sets apart the <think> block that opens a streamed reply. The tags, and white space next to
/// them, are dropped. A tag further on is ordinary content.
class ThinkSplitter {
 public:
  /// `prompt` is the rendered prompt, which may itself end by opening the block.
  explicit ThinkSplitter(std::string_view prompt = "");

  /// What `piece` makes certain. The start of what may be a tag is held back.
  ReplyText push(std::string_view piece);
  /// Ends the stream with what was held back.
  ReplyText finish();

 private:
  enum class State { start, block_opened, reasoning, block_closed, content };

  bool advance(ReplyText& out);

  State state_ = State::start;
  std::string held_;
};

}  // namespace weft
