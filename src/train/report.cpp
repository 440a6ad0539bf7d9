#include "train/report.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/fail.h"
#include "io/text_file.h"
#include "train/config_json.h"
#include "train/plot.h"

namespace weft::train {
namespace {

constexpr int page_width = 880;

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 880px; margin: 2em auto; padding: 0 1em; }
h1, td, pre { overflow-wrap: anywhere; }
svg { max-width: 100%; }
.plots, dl { display: flex; flex-wrap: wrap; align-items: start; }
dl { gap: 0.5em 2.5em; }
dt { opacity: 0.7; }
dd { margin: 0; font-size: 1.4em; }
pre { white-space: pre-wrap; background: #8882; padding: 0.8em; border-radius: 4px; }
th { text-align: left; font-weight: normal; opacity: 0.7; padding-right: 2em; }
</style>
)";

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
  for (const auto& [name, series] : extra) html += small(name, series);
  return "<div class='plots'>\n" + html + "</div>\n";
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

std::string settings_table(const RunRecord& record) {
  Json settings = to_json(record.config);
  settings.set("vocabulary", record.vocab_size)
      .set("training tokens", record.train_tokens)
      .set("held-out tokens", record.val_tokens);
  std::string rows;
  for (const auto& [key, value] : settings.members()) {
    rows += message("<tr><th>{}</th><td>{}</td></tr>\n", key,
                    escape_markup(value.is_string() ? value.as_string() : value.dump()));
  }
  return "<h2>Settings</h2>\n<table>\n" + rows + "</table>\n";
}

}  // namespace

std::string html_report(const RunRecord& record, const RunSummary& summary,
                        const std::vector<StepMetrics>& history,
                        const std::vector<TrainingSample>& samples) {
  return message("{0}<title>{1}</title>\n<h1>Training run {1}</h1>\n", head,
                 escape_markup(*record.config.out)) +
         overview(record, summary) + plots(summary, history) + sample_list(samples) +
         settings_table(record) + "</html>\n";
}

}  // namespace weft::train
