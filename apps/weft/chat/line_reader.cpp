#include "line_reader.h"

#ifdef WEFT_LIBEDIT
#include <histedit.h>
#endif

#include <array>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <new>

#include "../output.h"
#include "core/fail.h"
#include "io/platform.h"
#include "io/text_file.h"

namespace weft::cli {
namespace {

void drop_line_end(std::string& line) {
  for (const char end : {'\n', '\r'}) {
    if (line.ends_with(end)) line.pop_back();
  }
}

class PlainReader final : public LineReader {
 public:
  Outcome read(const std::string& prompt, std::string& line) override {
    if (platform::is_terminal(stdin)) std::fputs(prompt.c_str(), stderr);
    size_t end = pending_.find('\n');
    while (end == std::string::npos && !ended_) {
      const size_t searched = pending_.size();
      read_more();
      end = pending_.find('\n', searched);
    }
    if (pending_.empty()) return Outcome::end;
    line = pending_.substr(0, end == std::string::npos ? end : end + 1);
    pending_.erase(0, line.size());
    drop_line_end(line);
    return Outcome::line;
  }

 private:
  static constexpr size_t longest_line = size_t{16} << 20;

  void read_more() {
    if (pending_.size() > longest_line) {
      fail<FormatError>(input_.name(), "a line is longer than {}", format_bytes(longest_line));
    }
    std::array<char, 8192> block{};
    const size_t count = input_.read(std::as_writable_bytes(std::span(block)));
    ended_ = count == 0;
    pending_ += ended_ ? decoder_.finish() : decoder_.push({block.data(), count});
  }

  platform::File input_ = platform::File::standard_input();
  TextDecoder decoder_;
  std::string pending_;
  bool ended_ = false;
};

#ifdef WEFT_LIBEDIT
class EditingReader final : public LineReader {
 public:
  EditingReader() {
    if (!editor_ || !history_) throw std::bad_alloc();
    history(history_.get(), &event_, H_SETSIZE, remembered_lines);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_PROMPT, current_prompt);
    el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);  // pasted text may hold tabs
  }

  Outcome read(const std::string& prompt, std::string& line) override {
    prompt_ = prompt;
    int count = 0;
    const char* typed = el_gets(editor_.get(), &count);
    if (typed == nullptr) return count < 0 && errno == EINTR ? Outcome::cancelled : Outcome::end;
    line = typed;
    drop_line_end(line);
    if (!line.empty()) history(history_.get(), &event_, H_ENTER, line.c_str());
    return Outcome::line;
  }

 private:
  static constexpr int remembered_lines = 1000;

  static EditLine* start_editor() {
    // In the C locale libedit would drop every character past ASCII.
    std::setlocale(LC_CTYPE, "");
    if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
    return el_init("weft", stdin, stderr, stderr);
  }

  static char* current_prompt(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<EditingReader*>(self)->prompt_.data();
  }

  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{start_editor(), el_end};
  HistEvent event_{};
  std::string prompt_;
};
#endif

}  // namespace

std::unique_ptr<LineReader> LineReader::open() {
#ifdef WEFT_LIBEDIT
  if (platform::is_terminal(stdin) && status_can_redraw()) return std::make_unique<EditingReader>();
#endif
  return std::make_unique<PlainReader>();
}

}  // namespace weft::cli
