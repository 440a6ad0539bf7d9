#include "train/report.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/fail.h"
#include "io/text_file.h"
#include "train/config_json.h"
#include "train/layer_report.h"
#include "train/page.h"
#include "train/plot.h"

namespace weft::train {
namespace {

std::string figure(std::string_view name, std::string_view format, std::optional<double> value) {
  if (!value) return "";
  return message("<div><dt>{}</dt><dd>{}</dd></div>\n", name, message(format, *value));
}

std::string overview(const RunRecord& record, const RunSummary& summary) {
  std::string status(to_string(summary.status));
  std::ranges::replace(status, '_', ' ');
  const std::string best =
      "Best validation loss" + (summary.best_step ? message(" (step {})", *summary.best_step) : "");
  const double rate = summary.tokens_per_second;
  return message("<p>Step {} of {}: {}, on {}.</p>\n<dl>\n", summary.steps, *record.config.steps,
                 status, escape_markup(record.device)) +
         figure("Training loss", "{:.4f}", summary.train_loss) +
         figure("Before fine-tuning", "{:.4f}", summary.initial_val_loss) +
         figure("Validation loss", "{:.4f}", summary.val_loss) +
         figure(best, "{:.4f}", summary.best_val_loss) +
         figure("Tokens/s", "{:.0f}", rate > 0 ? std::optional(rate) : std::nullopt) +
         figure("Parameters", "{:.2f}M", static_cast<double>(record.parameters) / 1e6) + "</dl>\n";
}

std::string plots(const RunSummary& summary, const std::vector<StepMetrics>& history) {
  Series training{"training"}, validation{"validation", {}, true}, rates, norms;
  std::map<std::string, Series> extra;
  if (summary.initial_val_loss) validation.points.push_back({0, *summary.initial_val_loss});
  for (const StepMetrics& row : history) {
    const auto step = static_cast<double>(row.step);
    training.points.push_back({step, row.loss});
    rates.points.push_back({step, row.learning_rate});
    norms.points.push_back({step, row.gradient_norm});
    if (row.val_loss) validation.points.push_back({step, *row.val_loss});
    for (const auto& [name, value] : row.extra) extra[name].points.push_back({step, value});
  }
  const auto small = [](const std::string& title, const Series& series) {
    return line_plot(title, {series}, page_width / 2, 220);
  };
  std::string html = line_plot("Loss by step", {training, validation}, page_width, 360) +
                     small("Learning rate", rates) + small("Gradient norm", norms);
  const std::string by_layer = take_layer_plots(extra);
  for (const auto& [name, series] : extra) html += small(name, series);
  return plot_area(html) + by_layer;
}

std::string sample_list(const std::vector<TrainingSample>& samples) {
  std::string html = samples.empty() ? "" : "<h2>Samples</h2>\n";
  for (const TrainingSample& sample : std::views::reverse(samples)) {
    html += message("<details{}><summary>Step {}</summary><pre>\n{}</pre></details>\n",
                    &sample == &samples.back() ? " open" : "", sample.step,
                    escape_markup(sample.text, "\n\t"));
  }
  return html;
}

Json settings_of(const RunRecord& record) {
  return to_json(record.config)
      .set("vocabulary", record.vocab_size)
      .set("training tokens", record.train_tokens)
      .set("held-out tokens", record.val_tokens);
}

}  // namespace

std::string html_report(const RunRecord& record, const RunSummary& summary,
                        const std::vector<StepMetrics>& history,
                        const std::vector<TrainingSample>& samples) {
  return html_page("Training run", *record.config.out,
                   overview(record, summary) + plots(summary, history) + sample_list(samples) +
                       settings_table(settings_of(record)));
}

}  // namespace weft::train
