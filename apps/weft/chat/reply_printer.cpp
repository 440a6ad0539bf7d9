#include "reply_printer.h"

#include <utility>

#include "../output.h"
#include "io/platform.h"
#include "io/text_file.h"

namespace weft::cli {
namespace {

void print_dimmed(const std::string& text) {
  static const bool can_dim = status_can_redraw() && platform::environment("NO_COLOR").empty();
  std::fprintf(stderr, can_dim ? "\x1b[2m%s\x1b[0m" : "%s", text.c_str());
}

}  // namespace

void ReplyPrinter::push(const ReplyText& text) {
  if (!text.reasoning.empty()) {
    if (!std::exchange(reasoning_, true)) print_dimmed("[thinking]\n");
    print_dimmed(escape_controls(text.reasoning, "\n\t"));
  }
  std::string_view content = text.content;
  // After "Assistant:" a reply opens with a space.
  if (!content_started_ && content.starts_with(' ')) content.remove_prefix(1);
  if (text.content.empty()) return;
  end_reasoning();
  content_started_ = true;
  print(escape_controls(content, "\n\t"));
}

void ReplyPrinter::finish() {
  end_reasoning();
  print("\n");
}

void ReplyPrinter::end_reasoning() {
  if (std::exchange(reasoning_, false)) print_dimmed("\n[done thinking]\n\n");
}

}  // namespace weft::cli
