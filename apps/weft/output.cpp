#include "output.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/fail.h"
#include "io/platform.h"
#include "io/text_file.h"

namespace weft::cli {
namespace {

size_t transient_lines = 0;
bool is_silent = false;

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

size_t character_count(std::string_view utf8) {
  return std::ranges::count_if(utf8, starts_character);
}

std::string first_characters(const std::string& utf8, int count) {
  const auto is_extra = [&](char byte) { return starts_character(byte) && count-- == 0; };
  return {utf8.begin(), std::ranges::find_if(utf8, is_extra)};
}

}  // namespace

void set_silent(bool silent) { is_silent = silent; }

void print(std::string_view text) {
  static const bool is_terminal = platform::is_terminal(stdout);
  const std::string escaped = is_terminal ? escape_controls(text, "\n\t") : "";
  if (is_terminal) text = escaped;
  if (text.empty() || is_silent) return;
  const int error = platform::write_text(stdout, text);
  if (error == 0) return;
  if (error == EPIPE) throw OutputClosed();
  fail<IoError>("standard output", "cannot write: {}", std::generic_category().message(error));
}

void print_json(const Json& value) { print(value.dump() + "\n"); }

void print_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths.at(column) =
          std::max(widths.at(column), character_count(escape_controls(row[column])));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = escape_controls(row[column]);
      const std::string padding(widths[column] - character_count(cell), ' ');
      line += (alignment[column] == 'r' ? padding + cell : cell + padding) + "  ";
    }
    print(line.substr(0, line.find_last_not_of(' ') + 1) + "\n");
  }
}

void print_status(std::string_view text) {
  if (is_silent) return;
  draw_transient_status("");
  platform::write_text(stderr, escape_controls(text, "\n\t") + "\n");
}

bool status_can_redraw() {
  return platform::is_terminal(stderr) && platform::environment("TERM") != "dumb";
}

// A line that wrapped could not be redrawn.
int status_columns() { return platform::terminal_width() - 1; }

void draw_transient_lines(const std::vector<std::string>& lines) {
  if (is_silent || (lines.empty() && transient_lines == 0)) return;
  std::string drawing = transient_lines > 1 ? message("\r\x1b[{}A", transient_lines - 1) : "\r";
  for (const std::string& line : lines) {
    drawing += &line == lines.data() ? "" : "\x1b[K\n";
    drawing += first_characters(escape_controls(line), status_columns());
  }
  platform::write_text(stderr, drawing + "\x1b[J");
  transient_lines = lines.size();
}

void draw_transient_status(std::string_view text) {
  draw_transient_lines(std::vector<std::string>(text.empty() ? 0 : 1, std::string(text)));
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    text.append(&part == parts.data() ? "" : separator).append(part);
  }
  return text;
}

std::string with_commas(int64_t value) {
  std::string text = std::to_string(value);
  const size_t sign = value < 0 ? 1 : 0;
  for (size_t at = text.size(); at > sign + 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

}  // namespace weft::cli
