// What the HTML reports share. Only `body` and `plots` are markup; all other text is escaped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/json.h"

namespace weft::train {

inline constexpr int page_width = 880;

std::string html_page(std::string_view kind, std::string_view name, std::string_view body);
/// The first row holds the headings.
std::string html_table(const std::vector<std::vector<std::string>>& rows);
std::string settings_table(const Json& settings);
/// Sets plots side by side where they fit.
std::string plot_area(std::string_view plots);

}  // namespace weft::train
