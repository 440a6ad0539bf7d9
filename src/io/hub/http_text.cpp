// The parts of http.h that need no libcurl.
#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/fail.h"
#include "io/hub/http.h"

namespace weft::hub {

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<uint64_t> HttpResponse::number(const std::string& name,
                                             std::string_view prefix) const {
  const std::string text = header(name);
  uint64_t value = 0;
  if (!text.starts_with(prefix)) return std::nullopt;
  const auto result =
      std::from_chars(text.data() + prefix.size(), text.data() + text.size(), value);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::string escape_url(std::string_view text, std::string_view kept) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) || c == '-' || c == '.' ||
                          c == '_' || c == '~' || kept.find(c) != std::string_view::npos;
    out += is_plain ? std::string(1, c) : message("%{:02X}", byte);
  }
  return out;
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(space) + 1));
}

}  // namespace weft::hub
