// The names of GGUF files. A split model's are STEM-00001-of-00003.gguf and so on.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::gguf {

/// Whether the name ends in ".gguf", in any case.
bool has_extension(std::string_view name);

struct PartName {
  std::string stem;
  int number = 1;  ///< from 1
  int count = 1;
  std::string extension = ".gguf";

  /// Nothing unless the name is that of a part.
  static std::optional<PartName> parse(std::string_view name);
  /// The name of another part of the same model.
  std::string sibling(int part) const;
};

/// The name under which ModelFiles holds a part: "model.gguf" for the first.
std::string part_in_model(int number, int count);

/// The name of a split model's first part, from any part's. Another name is returned as it is.
std::string first_part(std::string_view name);

/// The GGUF models in a folder, sorted: of a split one, the first part.
std::vector<std::filesystem::path> models_in(const std::filesystem::path& folder);

}  // namespace weft::gguf
