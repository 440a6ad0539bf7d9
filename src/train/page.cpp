#include "train/page.h"

#include "core/fail.h"
#include "io/text_file.h"

namespace weft::train {
namespace {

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
th, td { text-align: left; vertical-align: top; padding: 0 1.5em 0 0; }
th { font-weight: normal; opacity: 0.7; }
</style>
)";

}  // namespace

std::string html_page(std::string_view kind, std::string_view name, std::string_view body) {
  return message("{0}<title>{2}</title>\n<h1>{1} {2}</h1>\n{3}</html>\n", head, escape_markup(kind),
                 escape_markup(name), body);
}

std::string html_table(const std::vector<std::vector<std::string>>& rows) {
  std::string html = "<table>\n";
  for (const std::vector<std::string>& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      html += message("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escape_markup(cell));
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string settings_table(const Json& settings) {
  std::vector<std::vector<std::string>> rows = {{"setting", "value"}};
  for (const auto& [key, value] : settings.members()) {
    rows.push_back({key, value.is_string() ? value.as_string() : value.dump()});
  }
  return "<h2>Settings</h2>\n" + html_table(rows);
}

std::string plot_area(std::string_view plots) {
  return message("<div class='plots'>\n{}</div>\n", plots);
}

}  // namespace weft::train
