#include "train/compare/report.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/fail.h"
#include "train/config_json.h"
#include "train/page.h"
#include "train/plot.h"

namespace weft::train {
namespace {

using Variants = std::vector<ComparedVariant>;
using Figure = std::function<std::optional<Spread>(const ComparedVariant&)>;

std::string loss_text(const std::optional<Spread>& loss) {
  if (!loss) return "-";
  return message("{:.4f}", loss->mean) +
         (loss->deviation ? message(" ± {:.4f}", *loss->deviation) : "");
}

/// Such as "1 of 3, 2 diverged".
std::string runs_text(const ComparedVariant& variant) {
  std::string text = message("{} of {}", variant.finished_runs(), variant.runs.size());
  for (const auto status : {ComparedRun::Status::diverged, ComparedRun::Status::failed}) {
    const auto count = std::ranges::count(variant.runs, status, &ComparedRun::status);
    if (count > 0) text += message(", {} {}", count, to_string(status));
  }
  return text;
}

std::string loss_plots(const Variants& variants) {
  std::vector<Series> curves;
  double last_step = 0;
  for (const ComparedVariant& variant : variants) {
    Series& curve = curves.emplace_back(Series{variant.name});
    for (const auto& [step, loss] : variant.curve()) {
      curve.points.push_back({static_cast<double>(step), loss.mean, loss.deviation.value_or(0)});
      last_step = std::max(last_step, curve.points.back().x);
    }
  }
  const std::string whole = line_plot("Validation loss by step", curves, page_width, 360);
  // The early fall dwarfs the differences.
  size_t dropped = 0;
  for (Series& curve : curves) {
    dropped += std::erase_if(curve.points, [&](const Point& at) { return at.x < last_step / 4; });
  }
  return whole + (dropped > 0 ? line_plot("After the first quarter", curves, page_width, 360) : "");
}

std::string figure_plot(const std::string& title, const Variants& variants, const Figure& figure,
                        double unit, RangeStyle style) {
  std::vector<Range> rows;
  for (const ComparedVariant& variant : variants) {
    const Spread spread = figure(variant).value_or(Spread{NAN});
    rows.push_back({variant.name, spread.mean / unit, spread.deviation.value_or(0) / unit});
  }
  return range_plot(title, rows, style, page_width / 2);
}

std::string figure_plots(const Variants& variants) {
  using V = ComparedVariant;
  using enum RangeStyle;
  const auto parameters = [](const V& one) { return Spread{static_cast<double>(one.parameters)}; };
  return figure_plot("Best validation loss", variants, &V::best_val_loss, 1, dots) +
         figure_plot("Last validation loss", variants, &V::val_loss, 1, dots) +
         figure_plot("Parameters, in millions", variants, parameters, 1e6, bars) +
         figure_plot("Tokens/s, in thousands", variants, &V::tokens_per_second, 1e3, bars) +
         figure_plot("Peak memory, in MiB", variants, &V::peak_bytes, 0x1p20, bars);
}

std::string run_list(const Variants& variants) {
  std::vector<std::vector<std::string>> rows = {{"run", "status", "steps", "device", "problem"}};
  for (const ComparedVariant& variant : variants) {
    for (const ComparedRun& run : variant.runs) {
      rows.push_back({run.folder, std::string(to_string(run.status)), std::to_string(run.steps),
                      run.device, run.problem});
    }
  }
  return "<h2>Runs</h2>\n<p>Each is a folder beside this page, with its own report.html.</p>\n" +
         html_table(rows);
}

/// Those that the variants agree on, where they have them.
Json shared_settings(const Variants& variants) {
  Json values = Json::object(), differing = Json::object(), shared = Json::object();
  for (const ComparedVariant& variant : variants) {
    const Json own = to_json(variant.config);
    for (const auto& [key, value] : own.members()) {
      (!values.contains(key) || values[key] == value ? values : differing).set(key, value);
    }
  }
  for (const auto& [key, value] : values.members()) {
    if (!differing.contains(key)) shared.set(key, value);
  }
  return shared;
}

}  // namespace

std::vector<std::vector<std::string>> comparison_table(const Variants& variants) {
  std::vector<std::vector<std::string>> rows = {
      {"variant", "best loss", "last loss", "parameters", "tokens/s", "memory", "finished"}};
  for (const ComparedVariant& variant : variants) {
    const std::optional<Spread> speed = variant.tokens_per_second(), bytes = variant.peak_bytes();
    rows.push_back({variant.name, loss_text(variant.best_val_loss()), loss_text(variant.val_loss()),
                    std::to_string(variant.parameters),
                    speed ? message("{:.0f}", speed->mean) : "-",
                    bytes ? format_bytes(std::llround(bytes->mean)) : "-", runs_text(variant)});
  }
  return rows;
}

std::string comparison_page(const std::string& name, const Variants& variants) {
  return html_page(
      "Comparison", name,
      html_table(comparison_table(variants)) +
          "<p>Figures are means over the seeds that finished. The ±, the bands and the "
          "whiskers are one standard deviation.</p>\n" +
          plot_area(loss_plots(variants) + figure_plots(variants)) + run_list(variants) +
          settings_table(shared_settings(variants)));
}

}  // namespace weft::train
