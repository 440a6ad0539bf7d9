// adapter_config.json.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/json.h"
#include "text/pattern.h"

namespace weft {

/// Whether `target` is the module's name, or its last dotted parts.
bool names_module(std::string_view target, std::string_view module);

class PeftConfig {
 public:
  /// Throws UnsupportedError for anything but plain LoRA, and FormatError.
  explicit PeftConfig(Json json);

  /// Whether the module of this name has an adapter.
  bool targets(const std::string& module) const;
  int64_t rank(const std::string& module) const;
  /// Such that the scale is alpha / rank, under rsLoRA too.
  double alpha(const std::string& module) const;
  double dropout() const;
  /// Empty if it names none.
  std::string base() const { return json_["base_model_name_or_path"].value_or(""); }

 private:
  /// Values for the modules that match, in order of precedence.
  using Overrides = std::vector<std::pair<text::Pattern, Json>>;

  static Overrides read_overrides(const Json& field);
  bool is_in_chosen_layer(const std::string& module) const;

  Json json_;
  Overrides ranks_, alphas_;
};

}  // namespace weft
