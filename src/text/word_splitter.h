#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "text/pattern.h"
#include "text/spec.h"

namespace weft::text {

/// Cuts text into the words that no merge crosses.
class WordSplitter {
 public:
  /// A word is never empty, and is valid only during the call.
  using Visitor = std::function<void(std::string_view word)>;

  explicit WordSplitter(const WordSplitSpec& spec);

  /// Where the text lies in the whole that is being encoded.
  enum class Place {
    start,         ///< at its start
    continuation,  ///< at its start, though it goes on from an earlier text
    later,
  };

  void split(std::string_view text, Place place, const Visitor& visit) const {
    split_from(0, text, place, visit);
  }

 private:
  struct Step {
    Pattern pattern;
    SplitBehavior behavior;
    bool invert;
  };

  void split_from(size_t index, std::string_view text, Place place, const Visitor& visit) const;
  void split_at_marks(std::string_view text, Place place, const Visitor& visit) const;

  std::vector<Step> steps_;
  size_t prefix_space_before_;  // the index of a step, or npos
  std::optional<MetaspaceSpec> metaspace_;
};

}  // namespace weft::text
