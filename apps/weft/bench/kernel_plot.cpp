#include <algorithm>

#include "core/fail.h"
#include "io/text_file.h"
#include "kernel_bench.h"

namespace weft::cli {
namespace {

constexpr int page_width = 860, margin = 16, bars_left = 240, bars_width = 480, bars_top = 88;
constexpr int bar_height = 14, row_gap = 10, legend_spacing = 120;
// One for each form, and distinct to colour-blind readers.
constexpr const char* colours[] = {"#e69f00", "#56b4e9", "#0072b2"};

// `top` is that of the bar that the text stands beside.
std::string label(double left, int top, std::string_view text) {
  return message("<text x='{:.1f}' y='{}'>{}</text>\n", left, top + bar_height - 3,
                 escape_markup(text));
}

std::string labelled_bar(int left, int top, double length, size_t form, std::string_view text) {
  return message("<rect x='{}' y='{}' width='{:.1f}' height='{}' fill='{}'/>\n", left, top, length,
                 bar_height - 1, colours[form]) +
         label(left + length + 6, top, text);
}

}  // namespace

std::string to_svg(const KernelReport& report) {
  const size_t forms = report.forms.size();
  std::string body =
      label(margin, margin, report.device) +
      label(margin, margin + 20, "Each kernel's speed, relative to its fastest form");
  for (size_t form = 0; form < forms; ++form) {
    body += labelled_bar(bars_left + legend_spacing * static_cast<int>(form), bars_top - 26,
                         bar_height, form, report.forms[form]);
  }
  int top = bars_top;
  for (const KernelRow& row : report.rows) {
    const double best = std::ranges::min(row.timings, {}, &Timing::median).median;
    body += label(margin, top, row.name);
    for (size_t form = 0; form < forms; ++form, top += bar_height) {
      body += labelled_bar(bars_left, top, bars_width * best / row.timings[form].median, form,
                           message("{:.1f} {}", row.rate(form), row.unit));
    }
    top += row_gap;
  }
  return message(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{2}</svg>\n",
      page_width, top + margin, body);
}

}  // namespace weft::cli
