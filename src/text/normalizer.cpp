#include "text/normalizer.h"

#include <cstdint>

#include "text/piece_spelling.h"
#include "text/unicode.h"

namespace weft::text {
namespace {

std::string convert(const NormalizerSpec& spec, std::string_view text) {
  const std::string composed = spec.nfc ? to_nfc(text) : std::string(text);
  return spec.mark_spaces ? mark_spaces(composed) : composed;
}

}  // namespace

std::string normalize(const NormalizerSpec& spec, std::string_view text,
                      std::span<TextRange> ranges) {
  std::string result(spec.prepend_mark && !text.empty() ? space_mark : "");
  size_t done = 0;
  // Text may be converted in parts only if each starts with a character that never joins the one
  // before it, as ASCII does not.
  const auto place_of = [&](size_t offset) {
    size_t cut = offset;
    while (cut > done && cut < text.size() && static_cast<uint8_t>(text[cut]) >= 0x80) --cut;
    result += convert(spec, text.substr(done, cut - done));
    done = cut;
    return result.size() + convert(spec, text.substr(cut, offset - cut)).size();
  };
  for (TextRange& range : ranges) range = {place_of(range.start), place_of(range.end)};
  result += convert(spec, text.substr(done));
  return result;
}

}  // namespace weft::text
