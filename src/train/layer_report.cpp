#include "train/layer_report.h"

#include <charconv>
#include <optional>

#include "core/fail.h"
#include "train/layer_map.h"
#include "train/page.h"
#include "weft/nn/delta_statistics.h"

namespace weft::train {
namespace {

struct LayerName {
  std::string quantity;
  int layer = 0;
  std::string place;
};

std::optional<LayerName> parse_name(const std::string& name) {
  constexpr std::string_view mark = "/layer";
  const char* const end = name.data() + name.size();
  for (size_t at = name.find(mark); at != std::string::npos; at = name.find(mark, at + 1)) {
    int layer = 0;
    const auto [stop, error] = std::from_chars(name.data() + at + mark.size(), end, layer);
    if (error != std::errc() || (stop != end && *stop != '/')) continue;
    return LayerName{name.substr(0, at), layer, stop == end ? "" : std::string(stop + 1, end)};
  }
  return std::nullopt;
}

using Places = std::map<std::string, LayerCurves>;
using Quantities = std::map<std::string, Places>;

std::string title_of(std::string_view quantity, const std::string& place) {
  return message("{}{}{}", quantity, place.empty() ? "" : ": ", place);
}

/// Beta's five regimes are shares of a whole, so they make one map.
std::string take_regime_maps(Quantities& quantities) {
  std::vector<std::string> names;
  for (size_t i = 0; i < nn::DeltaStatistics().regimes.size(); ++i) {
    names.emplace_back(to_string(static_cast<nn::DeltaRegime>(i)));
    if (!quantities.contains(names.back())) return "";
  }
  std::map<std::string, std::vector<Share>> places;
  for (const std::string& name : names) {
    for (auto& [place, curves] : quantities[name])
      places[place].push_back({name, std::move(curves)});
    quantities.erase(name);
  }
  std::string html;
  for (const auto& [place, shares] : places) {
    html += share_map(title_of("Regimes of beta", place), shares, page_width / 2);
  }
  return plot_area(html);
}

/// On one scale of colours.
std::string heat_maps(const std::string& quantity, const Places& places) {
  Extent values;
  for (const auto& [place, curves] : places) {
    for (const auto& [layer, points] : curves) {
      for (const Point& point : averaged(points, map_columns)) values.add(point.y);
    }
  }
  std::string html;
  for (const auto& [place, curves] : places) {
    html += heat_map(title_of(quantity, place), curves, values, page_width / 2);
  }
  return plot_area(html);
}

}  // namespace

std::string take_layer_plots(std::map<std::string, Series>& metrics) {
  Quantities quantities;
  for (auto metric = metrics.begin(); metric != metrics.end();) {
    const std::optional<LayerName> name = parse_name(metric->first);
    if (name)
      quantities[name->quantity][name->place][name->layer] = std::move(metric->second.points);
    metric = name ? metrics.erase(metric) : std::next(metric);
  }
  if (quantities.empty()) return "";
  std::string html = "<h2>By layer and step</h2>\n" + take_regime_maps(quantities);
  for (const auto& [quantity, places] : quantities) html += heat_maps(quantity, places);
  return html;
}

}  // namespace weft::train
