#pragma once

#include "weft/text/think_splitter.h"

namespace weft::cli {

/// Streams one reply: its reasoning to standard error, and its content to standard output. Control
/// characters are spelled out even in a pipe, which may end at a terminal.
class ReplyPrinter {
 public:
  void push(const ReplyText& text);
  /// Ends the last line.
  void finish();

 private:
  void end_reasoning();

  bool reasoning_ = false;
  bool content_started_ = false;
};

}  // namespace weft::cli
