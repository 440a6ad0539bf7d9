// Results go to standard output, and everything else to standard error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/json.h"

namespace weft::cli {

/// Thrown when the reader of standard output has gone, as `head` does. The program ends quietly.
struct OutputClosed {};

/// Writes to standard output and flushes. On a terminal, control characters other than newline
/// and tab are spelled out. Throws OutputClosed, or IoError if the write fails.
void print(std::string_view text);

/// While set, nothing here writes anything: for every rank of a job but one.
void set_silent(bool silent);

/// One line.
void print_json(const Json& value);

/// Aligned columns, the first row being the heading. `alignment` has 'l' or 'r' for each column.
void print_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

/// A line on standard error.
void print_status(std::string_view text);

/// Whether standard error is a terminal on which the two functions below can draw.
bool status_can_redraw();
/// How many characters a transient line may have.
int status_columns();

/// Replaces what the last call of either drew; no lines, or empty text, clears it.
void draw_transient_lines(const std::vector<std::string>& lines);
void draw_transient_status(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// "124,439,808".
std::string with_commas(int64_t value);

}  // namespace weft::cli
