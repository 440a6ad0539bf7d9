#pragma once

#include <memory>
#include <string>

namespace weft::cli {

/// Standard input, a line at a time.
class LineReader {
 public:
  enum class Outcome { line, cancelled, end };

  /// With editing and history if standard input and error are terminals and libedit was found.
  static std::unique_ptr<LineReader> open();

  virtual ~LineReader() = default;
  /// Shows `prompt` if a person is typing. The line comes without its end.
  virtual Outcome read(const std::string& prompt, std::string& line) = 0;
};

}  // namespace weft::cli
