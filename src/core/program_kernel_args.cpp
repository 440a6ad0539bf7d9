#include "core/program_kernel_args.h"

#include <algorithm>

#include "core/view.h"

namespace weft {

FusedViews::FusedViews(std::span<const FusedStep> steps) {
  for (const FusedStep& step : steps) {
    if (step.out.defined()) views.push_back(step.out);
  }
  outputs = static_cast<int>(views.size());
  const auto place_of = [&](const Tensor& x) {
    const auto is_x = [&](const Tensor& other) { return view::same(x, other); };
    const auto place = std::find_if(views.begin(), views.end(), is_x) - views.begin();
    if (place == std::ssize(views)) views.push_back(x);
    return static_cast<int>(place);
  };
  for (const FusedStep& step : steps) {
    places.emplace_back();
    for (const FusedStep::Source& source : step.sources) {
      const Tensor& x = source.operand.tensor;
      places.back().push_back(x.defined() ? place_of(x) : -1);
    }
  }
}

}  // namespace weft
