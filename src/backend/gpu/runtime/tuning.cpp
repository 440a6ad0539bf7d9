// The file has its heading, and then a line for each problem: its name, a tab and the settings.
#include "backend/gpu/runtime/tuning.h"

#include <charconv>
#include <optional>

#include "backend/gpu/runtime/small_files.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

constexpr std::string_view tuning_heading = "weft tuning 1";
constexpr uint64_t max_tuning_bytes = 4 << 20;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(std::min(text.find_first_not_of("\r\n", line.size()), text.size()));
  return line;
}

std::optional<TileSettings> parse_settings(std::string_view text) {
  TileSettings settings{};
  for (int& value : settings) {
    if (text.empty()) return std::nullopt;
    const auto [next, error] = std::from_chars(text.data() + 1, text.data() + text.size(), value);
    if (error != std::errc()) return std::nullopt;
    text.remove_prefix(next - text.data());
  }
  return settings;
}

std::map<std::string, TileSettings> read_winners(const std::filesystem::path& path) {
  const std::string contents = contents_of(path, max_tuning_bytes);
  std::string_view text = contents;
  std::map<std::string, TileSettings> winners;
  if (!text.empty() && take_line(text) != tuning_heading) {
    warn("{} is damaged or of another version, so it is not used; run 'weft tune' again", path);
    return winners;
  }
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const size_t tab = std::min(line.find('\t'), line.size());
    if (const auto settings = parse_settings(line.substr(tab))) {
      winners.emplace(line.substr(0, tab), *settings);
    }
  }
  return winners;
}

}  // namespace

Tuning::Tuning(const Capabilities& capabilities)
    : file_(adapter_file(capabilities, "tuning", ".txt")) {
  winners = read_winners(file_);
}

void Tuning::save() const {
  if (file_.empty()) fail<IoError>("tune", "there is no cache folder: set WEFT_CACHE_DIR");
  std::map<std::string, TileSettings> all = winners;
  all.merge(read_winners(file_));  // another process may have added some
  std::string text(tuning_heading);
  for (const auto& [problem, settings] : all) {
    text += '\n' + problem;
    for (size_t i = 0; i < settings.size(); ++i) {
      text += message("{}{}", i == 0 ? '\t' : ' ', settings[i]);
    }
  }
  replace_file(file_, text + '\n');
}

void Tuning::forget() {
  winners.clear();
  std::error_code error;
  if (!file_.empty()) std::filesystem::remove(file_, error);
  if (error) fail<IoError>("tune", "cannot delete {}: {}", file_, error.message());
}

}  // namespace weft::gpu
