#include "generate/stop_filter.h"

#include <algorithm>
#include <utility>

namespace weft {

std::string StopFilter::push(std::string_view text) {
  if (stopped_) return "";
  held_ += text;

  size_t match = std::string::npos;
  for (const std::string& stop : stops_) match = std::min(match, held_.find(stop));
  if (match != std::string::npos) {
    stopped_ = true;
    return finish().substr(0, match);
  }

  const auto may_begin_a_stop = [&](std::string_view tail) {
    return std::ranges::any_of(stops_, [&](const auto& stop) { return stop.starts_with(tail); });
  };
  size_t certain = 0;
  while (certain < held_.size() && !may_begin_a_stop(std::string_view(held_).substr(certain))) {
    ++certain;
  }
  std::string released = held_.substr(0, certain);
  held_.erase(0, certain);
  return released;
}

std::string StopFilter::finish() { return std::exchange(held_, ""); }

}  // namespace weft
