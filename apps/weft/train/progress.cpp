#include "progress.h"

#include <algorithm>
#include <cmath>

#include "../output.h"
#include "core/fail.h"
#include "train/plot.h"

namespace weft::cli {
namespace {

using namespace std::chrono_literals;

constexpr int curve_rows = 8, label_columns = 9, most_columns = 100, bar_columns = 24;

std::string duration_text(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole >= 3600) return message("{}h {:02}m", whole / 3600, whole / 60 % 60);
  return whole >= 60 ? message("{}m {:02}s", whole / 60, whole % 60) : message("{}s", whole);
}

std::string repeated(std::string_view text, int64_t count) {
  std::string result;
  for (int64_t i = 0; i < count; ++i) result += text;
  return result;
}

/// The training loss so far, as columns of blocks with eight heights to a row.
std::vector<std::string> loss_curve(const std::vector<StepMetrics>& history, int columns) {
  constexpr std::string_view blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<train::Point> points;
  // A long run is thinned, so that a redraw costs the same throughout.
  const size_t stride = history.size() / 20000 + 1;
  for (size_t i = 0; i < history.size(); i += stride) points.push_back({0, history[i].loss});
  points = train::averaged(std::move(points), columns);
  if (points.empty()) return {};
  const auto [low, high] = std::ranges::minmax(points, {}, &train::Point::y);
  const double eighths = (8 * curve_rows - 1) / std::max(high.y - low.y, 1e-9);

  std::vector<std::string> lines;
  for (int row = curve_rows - 1; row >= 0; --row) {
    const bool is_labelled = row == 0 || row == curve_rows - 1;
    std::string line =
        message("{:>7} │", is_labelled ? message("{:#.4g}", row == 0 ? low.y : high.y) : "");
    for (const train::Point& point : points) {
      line += blocks[std::clamp(std::lround((point.y - low.y) * eighths) + 1 - 8 * row, 0L, 8L)];
    }
    lines.push_back(line);
  }
  return lines;
}

std::string set_off(std::string_view text) {
  std::string result = "  | ";
  for (const char c : text) result += c == '\n' ? "\n  | " : std::string(1, c);
  return result;
}

}  // namespace

ProgressDisplay::ProgressDisplay(const TrainingRun& run, Device device)
    : run_(run),
      device_(std::move(device)),
      is_live_(status_can_redraw()),
      rows_seen_(run.history().size()),
      samples_seen_(run.samples().size()) {}

void ProgressDisplay::update() {
  const std::vector<StepMetrics>& history = run_.history();
  if (history.empty()) return;
  const Clock::time_point now = Clock::now();
  if (start_step_ == 0) {
    start_ = now;
    start_step_ = history.back().step;
  }
  for (; rows_seen_ < history.size(); ++rows_seen_) {
    const StepMetrics& row = history[rows_seen_];
    if (!row.val_loss) continue;
    print_status(message("{}  validation loss {:.4f}{}", losses(row), *row.val_loss,
                         run_.summary().best_step == row.step ? " (best)" : ""));
    shown_ = is_live_ ? Clock::time_point() : now;
  }
  for (; samples_seen_ < run_.samples().size(); ++samples_seen_) {
    print_status(set_off(run_.samples()[samples_seen_].text));
  }
  if (run_.done()) return draw_transient_lines({});
  if (shown_ != Clock::time_point() && now - shown_ < (is_live_ ? 200ms : 5000ms)) return;
  shown_ = now;
  if (is_live_) return draw_transient_lines(dashboard());
  print_status(message("{}  {}", losses(history.back()), speed()));
}

std::string ProgressDisplay::losses(const StepMetrics& row) const {
  return message("step {}/{}  loss {:.4f}", row.step, *run_.config().steps, row.loss);
}

std::string ProgressDisplay::speed() const {
  const RunSummary& summary = run_.summary();
  std::string text =
      message("{} tokens/s  {} memory {}", with_commas(std::llround(summary.tokens_per_second)),
              device_.is_cpu() ? "CPU" : "GPU", format_bytes(device_.counters().bytes_reserved));
  if (summary.steps <= start_step_) return text;
  const double step_seconds = std::chrono::duration<double>(shown_ - start_).count() /
                              static_cast<double>(summary.steps - start_step_);
  const auto steps_left = static_cast<double>(*run_.config().steps - summary.steps);
  return message("{}  {} left", text, duration_text(step_seconds * steps_left));
}

std::vector<std::string> ProgressDisplay::dashboard() const {
  const StepMetrics& row = run_.history().back();
  const int columns = std::min(status_columns(), most_columns);
  std::vector<std::string> lines = loss_curve(run_.history(), std::max(1, columns - label_columns));
  lines.insert(lines.begin(), "");
  std::string values = message("{}  rate {:.2e}  gradient norm {:.3g}", losses(row),
                               row.learning_rate, row.gradient_norm);
  for (const auto& [name, value] : row.extra) {
    // Those of single layers are too many for a line.
    if (name.find('/') == std::string::npos) values += message("  {} {:.3g}", name, value);
  }
  const int64_t filled = bar_columns * row.step / *run_.config().steps;
  lines.push_back(values);
  lines.push_back(
      message("{}{}  {}", repeated("━", filled), repeated("·", bar_columns - filled), speed()));
  return lines;
}

}  // namespace weft::cli
