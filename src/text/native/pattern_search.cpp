// Split patterns on PCRE2.
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>

#include "core/fail.h"
#include "text/pattern.h"
#include "text/pattern_dialect.h"
#include "text/unicode.h"

namespace weft::text {
namespace {

std::string describe_error(int error) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

struct Match {
  size_t start;
  size_t end;
};

/// PCRE2's working memory. It keeps nothing between calls, so nested searches can share it.
class Searcher {
 public:
  Searcher() {
    if (!data_ || !context_) throw std::bad_alloc();
    // The default is 20 GB, which a repeated group fills at hundreds of bytes a character.
    constexpr uint32_t most_backtracking_kib = 128 << 10;
    pcre2_set_heap_limit(context_.get(), most_backtracking_kib);
  }

  /// `text` is valid UTF-8.
  bool find(const pcre2_code* code, std::string_view text, size_t from, Match& match) {
    // Enough steps for any linear search, and few enough to stop a runaway one.
    const uint64_t steps = 10'000'000 + uint64_t{16} * text.size();
    pcre2_set_match_limit(context_.get(), std::min<uint64_t>(steps, UINT32_MAX));
    const auto search = [&](uint32_t options) {
      return pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                         PCRE2_NO_UTF_CHECK | options, data_.get(), context_.get());
    };
    int status = search(0);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT) status = search(PCRE2_NO_JIT);
    if (status == PCRE2_ERROR_NOMATCH) return false;
    if (status < 0) {
      fail<UnsupportedError>("encode", "the model's split pattern fails on this text: {}",
                             describe_error(status));
    }
    const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(data_.get());
    match = {offsets[0], offsets[1]};
    return true;
  }

 private:
  std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data_{
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> context_{
      pcre2_match_context_create(nullptr), pcre2_match_context_free};
};

}  // namespace

Pattern::Pattern(std::string_view pattern) {
  const std::string source = to_pcre2_dialect(pattern);
  int error = 0;
  PCRE2_SIZE offset = 0;
  // \C could end a match inside a character, where the next search must not start.
  constexpr uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                                   options, &error, &offset, nullptr);
  if (!code) {
    fail<UnsupportedError>("tokenizer", "the split pattern does not compile: {}",
                           describe_error(error));
  }
  code_ = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // where there is no JIT, the interpreter runs
}

void Pattern::for_each_utf8_match(std::string_view text, const Visitor& visit) const {
  thread_local Searcher searcher;
  const auto* code = static_cast<const pcre2_code*>(code_.get());
  size_t last_end = std::string_view::npos;
  Match match{};
  for (size_t from = 0; from < text.size() && searcher.find(code, text, from, match);) {
    if (match.end != last_end) visit(match.start, match.end);
    from = last_end = match.end;
    if (match.start == match.end && from < text.size()) from += first_char(text.substr(from)).size;
  }
}

}  // namespace weft::text
