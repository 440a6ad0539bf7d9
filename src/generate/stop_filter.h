#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Passes a stream of text up to the first stop string, holding back what may be the start of one.
class StopFilter {
 public:
  explicit StopFilter(std::vector<std::string> stops) : stops_(std::move(stops)) {}

  /// The text that is now certain. Nothing more once stopped().
  std::string push(std::string_view text);
  bool stopped() const { return stopped_; }
  /// Ends the stream, and returns what was held back.
  std::string finish();

 private:
  std::vector<std::string> stops_;
  std::string held_;
  bool stopped_ = false;
};

}  // namespace weft
