#include "train/svg.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "io/text_file.h"

namespace weft::train::svg {
namespace {

constexpr double line_height = 18, key_width = 22;

}  // namespace

Axis::Axis(double low, double high, double start, double end, double least_step, int ticks)
    : start_(start), end_(end) {
  const double rough = std::max({high / ticks - low / ticks, std::abs(high) / 1000, least_step});
  step_ = std::pow(10, std::floor(std::log10(rough)));
  step_ *= rough > 5 * step_ ? 10 : rough > 2 * step_ ? 5 : rough > step_ ? 2 : 1;
  low_ = std::floor(low / step_);
  high_ = std::max(low_ + 1, std::ceil(high / step_));
}

double Axis::pixel(double value) const {
  return start_ + (end_ - start_) * (value / step_ - low_) / (high_ - low_);
}

std::vector<double> Axis::ticks() const {
  std::vector<double> values;
  for (int i = 0; i <= high_ - low_; ++i) values.push_back((low_ + i) * step_);
  return values;
}

std::string_view colour(size_t index) {
  constexpr std::string_view colours[colour_count] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                      "#56b4e9", "#d55e00", "#888888"};
  return colours[index % colour_count];
}

double text_width(std::string_view text) { return 7 * static_cast<double>(text.size()); }

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return message("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                 escape_markup(text));
}

std::string box(double x, double y, double width, double height, std::string_view fill,
                std::string_view tip) {
  return message("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'{}", x, y,
                 width, height, fill,
                 tip.empty() ? "/>" : message("><title>{}</title></rect>", escape_markup(tip)));
}

void Legend::add(std::string_view name, std::string_view stroke) {
  const double width = key_width + 6 + text_width(name);
  if (x_ > left_ && x_ + width > right_) {
    x_ = left_;
    y_ += line_height;
  }
  markup_ +=
      message("<path d='M{:.1f} {:.1f}h{}' stroke-width='3' {}/>", x_, y_ + 8, key_width, stroke) +
      label(x_ + key_width + 6, y_ + 12, "start", name);
  x_ += width + 12;
}

double Legend::bottom() const { return markup_.empty() ? y_ : y_ + line_height + 10; }

std::string picture(std::string_view title, int width, double height, std::string_view body) {
  return message(
      "<svg viewBox='0 0 {0} {1:.0f}' width='{0}' font-size='12' fill='currentColor' role='img'>\n"
      "<g font-weight='bold'>{2}</g>\n{3}</svg>\n",
      width, height, label(8, 16, "start", title), body);
}

}  // namespace weft::train::svg
