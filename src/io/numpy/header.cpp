#include "io/numpy/header.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "core/fail.h"

namespace weft::npy {
namespace {

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr TypeCode type_codes[] = {{"b1", DType::boolean}, {"u1", DType::u8},   {"i1", DType::i8},
                                   {"u2", DType::u16},     {"i2", DType::i16},  {"u4", DType::u32},
                                   {"i4", DType::i32},     {"u8", DType::u64},  {"i8", DType::i64},
                                   {"f2", DType::f16},     {"f4", DType::f32},  {"f8", DType::f64},
                                   {"c8", DType::c64},     {"c16", DType::c128}};

std::string_view kind_name(std::string_view code) {
  if (code.starts_with('O')) return "Python objects, which are pickled";
  if (code.starts_with('S') || code.starts_with('U')) return "strings";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or times";
  if (code.starts_with('V')) return "raw bytes";
  return code == "f12" || code == "f16" || code == "c24" || code == "c32" ? "long doubles" : "";
}

class HeaderParser {
 public:
  HeaderParser(std::string_view where, std::string_view text) : where_(where), rest_(text) {}

  Header parse() {
    expect("{");
    unsigned seen = 0;
    while (!take("}")) {
      const std::string_view key = quoted();
      expect(":");
      const unsigned bit = key == "descr" ? 1 : key == "fortran_order" ? 2 : key == "shape" ? 4 : 0;
      if (bit == 0 || (seen & bit) != 0) refuse("each of descr, fortran_order and shape once");
      seen |= bit;
      if (key == "descr") read_dtype();
      if (key == "fortran_order") read_order();
      if (key == "shape") read_shape();
      if (!take(",") && !rest_.starts_with('}')) refuse("a comma");
    }
    skip_spaces();
    if (seen != 7 || !rest_.empty()) refuse("descr, fortran_order and shape, and nothing more");
    return header_;
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    fail<FormatError>(where_, "the npy header is damaged: it should have {}", wanted);
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(message("a '{}'", token));
  }

  std::string_view quoted() {
    const size_t end = take("'")    ? rest_.find('\'')
                       : take("\"") ? rest_.find('"')
                                    : std::string_view::npos;
    if (end == std::string_view::npos) refuse("a quoted string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void read_dtype() {
    if (take("[") || take("(")) {
      fail<UnsupportedError>(where_, "it holds a structured array; save each field on its own");
    }
    std::string_view code = quoted();
    header_.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    const auto* known = std::ranges::find(type_codes, code, &TypeCode::code);
    if (known != std::end(type_codes)) {
      header_.dtype = known->dtype;
      return;
    }
    if (kind_name(code).empty()) refuse("a known dtype");
    fail<UnsupportedError>(where_, "it holds {}, and a tensor holds only numbers of up to 64 bits",
                           kind_name(code));
  }

  void read_order() {
    header_.fortran_order = take("True");
    if (!header_.fortran_order && !take("False")) refuse("True or False");
  }

  void read_shape() {
    constexpr uint64_t most_elements = uint64_t{1} << 56;
    uint64_t room = most_elements;
    expect("(");
    while (!take(")")) {
      uint64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc() || size > room) refuse("sizes from 0, with a product up to 2^56");
      room /= std::max<uint64_t>(size, 1);
      rest_.remove_prefix(end - rest_.data());
      if (header_.shape.rank() == Shape::max_rank) {
        fail<UnsupportedError>(where_, "the array has more than a tensor's {} axes",
                               Shape::max_rank);
      }
      header_.shape.push_back(static_cast<int64_t>(size));
      take("L");  // Python 2's long integers
      if (!take(",") && !rest_.starts_with(')')) refuse("a comma");
    }
  }

  std::string_view where_;
  std::string_view rest_;
  Header header_;
};

}  // namespace

Header parse_header(std::string_view where, std::string_view text) {
  return HeaderParser(where, text).parse();
}

DType stored_dtype(DType dtype) {
  return std::ranges::count(type_codes, dtype, &TypeCode::dtype) > 0 ? dtype : DType::f32;
}

std::string file_start(DType dtype, const Shape& shape) {
  std::string tuple = to_string(shape);
  if (shape.rank() == 1) tuple.insert(tuple.size() - 1, ",");
  std::string text = message("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                             byte_size(dtype) == 1 ? '|' : '<',
                             std::ranges::find(type_codes, dtype, &TypeCode::dtype)->code, tuple);
  // Version 1.0, a 16-bit length, and a text padded so that the elements start on 64 bytes.
  text.append(63 - (magic.size() + 4 + text.size()) % 64, ' ').push_back('\n');
  const char fields[] = {1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return std::string(magic).append(fields, sizeof fields).append(text);
}

}  // namespace weft::npy
