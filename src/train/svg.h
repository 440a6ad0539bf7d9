// What the kinds of plot share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::train::svg {

/// A range of values, widened to round ticks, and its place in pixels.
class Axis {
 public:
  Axis(double low, double high, double start, double end, double least_step, int ticks = 5);

  double pixel(double value) const;
  std::vector<double> ticks() const;

 private:
  double start_, end_, step_;
  double low_, high_;  // in steps
};

/// Distinct to colour-blind readers. They repeat after `colour_count`.
std::string_view colour(size_t index);
inline constexpr size_t colour_count = 7;

/// About how many pixels a label takes.
double text_width(std::string_view text);
std::string label(double x, double y, std::string_view anchor, std::string_view text);
/// `tip` shows under the pointer.
std::string box(double x, double y, double width, double height, std::string_view fill,
                std::string_view tip = "");

/// Names with a stroke of their style, in as many lines as they need.
class Legend {
 public:
  Legend(double left, double right, double top) : left_(left), right_(right), x_(left), y_(top) {}

  /// `stroke` holds the attributes of a line.
  void add(std::string_view name, std::string_view stroke);
  const std::string& markup() const { return markup_; }
  double bottom() const;

 private:
  double left_, right_, x_, y_;
  std::string markup_;
};

/// The <svg> element, with the title above `body`.
std::string picture(std::string_view title, int width, double height, std::string_view body);

}  // namespace weft::train::svg
