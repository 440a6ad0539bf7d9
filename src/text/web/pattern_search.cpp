// Split patterns on JavaScript's RegExp.
#include <string>
#include <vector>

#include "core/fail.h"
#include "text/pattern.h"
#include "text/pattern_dialect.h"
#include "text/web/engine.h"

namespace weft::text {
namespace {

/// Its address names a RegExp.
struct RegExpKey {
  ~RegExpKey() { weft_pattern_free(this); }
};

}  // namespace

Pattern::Pattern(std::string_view pattern) : code_(std::make_shared<RegExpKey>()) {
  const std::string source = to_pcre2_dialect(pattern);
  std::string problem(weft_pattern_compile(code_.get(), source.data(), source.size()), '\0');
  weft_text_take(problem.data());
  if (!problem.empty()) fail<UnsupportedError>("tokenizer", "the split pattern {}", problem);
}

void Pattern::for_each_utf8_match(std::string_view text, const Visitor& visit) const {
  bool failed = false;
  const size_t bytes = weft_pattern_search(code_.get(), text.data(), text.size(), &failed);
  if (failed) {
    fail<UnsupportedError>("encode",
                           "the model's split pattern fails on this text: a word is too long");
  }
  std::vector<size_t> offsets(bytes / sizeof(size_t));
  weft_text_take(offsets.data());
  for (size_t i = 0; i < offsets.size(); i += 2) visit(offsets[i], offsets[i + 1]);
}

}  // namespace weft::text
