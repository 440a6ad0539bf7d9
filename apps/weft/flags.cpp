#include "flags.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "core/fail.h"

namespace weft::cli {
namespace {

template <class T>
T parse_whole(std::string_view flag, std::string_view text, T lowest, T highest) {
  T value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole = error != std::errc::invalid_argument && stop == text.data() + text.size();
  if (!is_whole && std::is_signed_v<T>) {
    fail<ArgumentError>(flag, "'{}' is not a whole number", text);
  }
  if (!is_whole || error != std::errc() || value < lowest || value > highest) {
    fail<ArgumentError>(flag, "'{}' is not a whole number from {} to {}", text, lowest, highest);
  }
  return value;
}

/// The bytes in a unit such as "M", "MiB" or "MB", in any case; 0 if it is not one.
double unit_bytes(std::string_view text) {
  std::string unit;
  for (const unsigned char c : text) {
    if (c != ' ') unit += static_cast<char>(std::tolower(c));
  }
  if (unit.empty() || unit == "b") return 1;
  const size_t power = std::string_view("kmgt").find(unit[0]);
  const std::string suffix = unit.substr(1);
  if (power == std::string_view::npos || !(suffix.empty() || suffix == "ib" || suffix == "b")) {
    return 0;
  }
  return std::pow(suffix == "b" ? 1000 : 1024, power + 1);
}

}  // namespace

int64_t parse_integer(std::string_view flag, std::string_view text, int64_t lowest,
                      int64_t highest) {
  return parse_whole(flag, text, lowest, highest);
}

uint64_t parse_unsigned(std::string_view flag, std::string_view text) {
  return parse_whole(flag, text, uint64_t{0}, std::numeric_limits<uint64_t>::max());
}

double parse_number(std::string_view flag, std::string_view text) {
  const std::string terminated(text);
  char* stop = nullptr;
  const double value = std::strtod(terminated.c_str(), &stop);
  if (text.empty() || *stop != '\0') fail<ArgumentError>(flag, "'{}' is not a number", text);
  return value;
}

ByteCount parse_byte_count(std::string_view flag, std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const double unit = unit_bytes(text.substr(digits));
  const double bytes = digits == 0 ? 0 : parse_number(flag, text.substr(0, digits)) * unit;
  if (digits == 0 || unit == 0 || bytes >= 0x1p63) {
    fail<ArgumentError>(flag, "'{}' is not a size such as 512M, 1.5GiB or 8GB", text);
  }
  return {static_cast<uint64_t>(std::ceil(bytes))};
}

}  // namespace weft::cli
