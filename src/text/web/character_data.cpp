#include "text/character_data.h"

#include "text/web/engine.h"

namespace weft::text {

Category category(char32_t code) { return static_cast<Category>(weft_text_category(code)); }

char32_t to_upper(char32_t code) { return weft_text_change_case(code, true); }
char32_t to_lower(char32_t code) { return weft_text_change_case(code, false); }

void append_nfc(std::string_view text, std::string& out) {
  const size_t start = out.size();
  out.resize(start + weft_text_nfc(text.data(), text.size()));
  weft_text_take(out.data() + start);
}

}  // namespace weft::text
