#include "io/text_file.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/fail.h"
#include "io/platform.h"

namespace weft {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// A character, or the longest run of bytes that could begin one (at least a byte).
struct Sequence {
  size_t length;
  enum { valid, invalid, cut_short } state;
};

Sequence first_sequence(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {1, Sequence::valid};
  if (lead < 0xC2 || lead > 0xF4) return {1, Sequence::invalid};
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (size_t at = 1; at < length; ++at, lowest = 0x80, highest = 0xBF) {
    if (at == text.size()) return {at, Sequence::cut_short};
    const auto byte = static_cast<uint8_t>(text[at]);
    if (byte < lowest || byte > highest) return {at, Sequence::invalid};
  }
  return {length, Sequence::valid};
}

size_t valid_prefix(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    const Sequence next = first_sequence(text.substr(at));
    if (next.state != Sequence::valid) break;
    at += next.length;
  }
  return at;
}

void append_utf8(std::string& out, uint32_t code) {
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) code = 0xFFFD;
  constexpr uint8_t lead_bits[] = {0, 0xC0, 0xE0, 0xF0};
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(lead_bits[trailing] | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 63));
}

struct WideEncoding {
  std::string_view mark;
  size_t unit_bytes;
  bool big_endian;
};

std::optional<WideEncoding> detect_wide_encoding(std::string_view bytes) {
  constexpr WideEncoding marked[] = {{"\xFF\xFE\0\0"sv, 4, false},
                                     {"\0\0\xFE\xFF"sv, 4, true},
                                     {"\xFF\xFE", 2, false},
                                     {"\xFE\xFF", 2, true}};
  for (const WideEncoding& encoding : marked) {
    if (bytes.starts_with(encoding.mark)) return encoding;
  }
  // Without a mark, UTF-16 that is mostly Latin has a zero in every other byte.
  if (bytes.size() < 4 || bytes.size() % 2 != 0) return std::nullopt;
  const size_t units = std::min<size_t>(bytes.size() / 2, 2048);
  size_t zeros[2] = {0, 0};
  for (size_t at = 0; at < 2 * units; ++at) zeros[at % 2] += bytes[at] == '\0' ? 1 : 0;
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (2 * more <= units || 16 * fewer > units) return std::nullopt;
  return WideEncoding{"", 2, zeros[0] > zeros[1]};
}

std::string decode_wide(std::string_view bytes, const WideEncoding& encoding) {
  const size_t width = encoding.unit_bytes;
  const size_t count = bytes.size() / width;
  const auto unit = [&](size_t index) {
    uint32_t value = 0;
    for (size_t i = 0; i < width; ++i) {
      const size_t at = index * width + (encoding.big_endian ? i : width - 1 - i);
      value = value << 8 | static_cast<uint8_t>(bytes[at]);
    }
    return value;
  };
  std::string out;
  out.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    uint32_t code = unit(index);
    if (code >> 10 == 0xD800 >> 10 && index + 1 < count && unit(index + 1) >> 10 == 0xDC00 >> 10) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(++index) & 0x3FF));
    }
    append_utf8(out, code);
  }
  if (bytes.size() % width != 0) out += replacement_character;
  return out;
}

}  // namespace

std::string read_file_bytes(const std::filesystem::path& path, uint64_t max_bytes) {
  using platform::File;
  File file = path == "-" ? File::standard_input() : File(path, File::Mode::read);
  const auto check_size = [&](uint64_t size) {
    if (size <= max_bytes) return;
    fail<FormatError>(file.name(), "larger than the limit of {}", format_bytes(max_bytes));
  };
  check_size(file.size());
  std::string bytes;
  bytes.reserve(file.size());
  std::string block(size_t{64} << 10, '\0');
  while (const size_t count = file.read(std::as_writable_bytes(std::span(block)))) {
    check_size(bytes.size() + count);
    bytes.append(block, 0, count);
  }
  return bytes;
}

std::string read_text_file(const std::filesystem::path& path, uint64_t max_bytes) {
  std::string text = decode_text(read_file_bytes(path, max_bytes));
  if (const size_t at = valid_prefix(text); at < text.size()) {
    warn("{} is not UTF-8 (byte 0x{:02X} on line {}); its bytes are used as they are", path,
         static_cast<uint8_t>(text[at]), std::count(text.data(), text.data() + at, '\n') + 1);
  }
  return text;
}

std::string decode_text(std::string bytes) {
  if (const auto wide = detect_wide_encoding(bytes)) {
    return decode_wide(std::string_view(bytes).substr(wide->mark.size()), *wide);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

std::string TextDecoder::push(std::string_view block) {
  if (!std::exchange(started_, true)) {
    const auto wide = detect_wide_encoding(block);
    if (!wide) return decode_text(std::string(block));
    unit_bytes_ = wide->unit_bytes;
    big_endian_ = wide->big_endian;
    block.remove_prefix(wide->mark.size());
  }
  if (unit_bytes_ == 1) return std::string(block);
  std::string bytes = pending_.append(block);
  size_t whole = bytes.size() - bytes.size() % unit_bytes_;
  // The first half of a surrogate pair waits for the second.
  if (unit_bytes_ == 2 && whole > 0 && (bytes[whole - (big_endian_ ? 2 : 1)] & 0xFC) == 0xD8) {
    whole -= 2;
  }
  pending_.erase(0, whole);
  bytes.resize(whole);
  return decode_wide(bytes, {"", unit_bytes_, big_endian_});
}

std::string TextDecoder::finish() {
  return decode_wide(std::exchange(pending_, {}), {"", unit_bytes_, big_endian_});
}

bool is_valid_utf8(std::string_view text) { return valid_prefix(text) == text.size(); }

std::string sanitize_utf8(std::string_view text) {
  std::string out;
  while (true) {
    const size_t valid = valid_prefix(text);
    out += text.substr(0, valid);
    if (valid == text.size()) return out;
    out += replacement_character;
    text.remove_prefix(valid + first_sequence(text.substr(valid)).length);
  }
}

size_t incomplete_utf8_suffix(std::string_view text) {
  for (size_t length = 1; length <= std::min<size_t>(3, text.size()); ++length) {
    if (first_sequence(text.substr(text.size() - length)).state == Sequence::cut_short) {
      return length;
    }
  }
  return 0;
}

std::string escape_controls(std::string_view text, std::string_view kept) {
  const std::string clean = sanitize_utf8(text);
  std::string out;
  for (size_t at = 0; at < clean.size(); ++at) {
    const auto byte = static_cast<uint8_t>(clean[at]);
    if (byte == 0xC2 && static_cast<uint8_t>(clean[at + 1]) < 0xA0) {  // U+0080 to U+009F
      out += message("\\x{:02x}", static_cast<uint8_t>(clean[++at]));
    } else if ((byte < 0x20 || byte == 0x7F) && kept.find(clean[at]) == std::string_view::npos) {
      out += message("\\x{:02x}", byte);
    } else {
      out += clean[at];
    }
  }
  return out;
}

std::string escape_markup(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char c : escape_controls(text, kept)) {
    escaped += c == '<' || c == '>' || c == '&' ? message("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

}  // namespace weft
