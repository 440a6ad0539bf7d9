#include "text/pattern.h"

#include <string>

#include "text/unicode.h"

namespace weft::text {
namespace {

/// A copy in which each byte that is not UTF-8 is a control character, so offsets carry over.
std::string mask_damage(std::string_view text) {
  std::string masked(text);
  for (size_t at = valid_prefix(text); at < text.size(); at += valid_prefix(text.substr(at))) {
    masked[at++] = '\x1A';
  }
  return masked;
}

}  // namespace

void Pattern::for_each_match(std::string_view text, const Visitor& visit) const {
  if (valid_prefix(text) == text.size()) return for_each_utf8_match(text, visit);
  for_each_utf8_match(mask_damage(text), visit);
}

}  // namespace weft::text
