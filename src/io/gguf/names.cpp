#include "io/gguf/names.h"

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "weft/io/gguf.h"

namespace weft::gguf {

namespace fs = std::filesystem;

bool has_extension(std::string_view name) {
  constexpr std::string_view extension = ".gguf";
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return name.size() >= extension.size() &&
         std::ranges::equal(name.substr(name.size() - extension.size()), extension, {}, lower);
}

std::optional<PartName> PartName::parse(std::string_view name) {
  constexpr std::string_view pattern = "-#####-of-#####.....";
  if (!has_extension(name) || name.size() < pattern.size()) return std::nullopt;
  const std::string tail(name.substr(name.size() - pattern.size()));
  const auto matches = [](char c, char wanted) {
    return wanted == '.' || (wanted == '#' ? c >= '0' && c <= '9' : c == wanted);
  };
  if (!std::ranges::equal(tail, pattern, matches)) return std::nullopt;
  PartName part{.stem = std::string(name.substr(0, name.size() - pattern.size())),
                .number = std::stoi(tail.substr(pattern.find('#'))),
                .count = std::stoi(tail.substr(pattern.rfind('-') + 1)),
                .extension = tail.substr(pattern.find('.'))};
  return part.number >= 1 && part.number <= part.count ? std::optional(part) : std::nullopt;
}

std::string PartName::sibling(int part) const {
  return message("{}-{:05}-of-{:05}{}", stem, part, count, extension);
}

std::string part_in_model(int number, int count) {
  return number == 1 ? std::string(gguf_file)
                     : PartName{.stem = "model", .count = count}.sibling(number);
}

std::string first_part(std::string_view name) {
  const auto part = PartName::parse(name);
  return part ? part->sibling(1) : std::string(name);
}

std::vector<fs::path> models_in(const fs::path& folder) {
  std::set<fs::path> models;
  std::error_code error, ignored;
  for (fs::directory_iterator it(folder, error); !error && it != fs::end(it); it.increment(error)) {
    const std::string name = it->path().filename().string();
    // macOS leaves a "._" file beside each one that it copies.
    if (has_extension(name) && !name.starts_with("._") && it->is_regular_file(ignored)) {
      models.insert(folder / first_part(name));
    }
  }
  return {models.begin(), models.end()};
}

}  // namespace weft::gguf
