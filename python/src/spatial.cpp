// Distances. weft/spatial/distance.py gives them SciPy's arguments.
#include "binding.h"
#include "weft/sci/distance.h"

namespace weft::python {
namespace {

/// pdist without a second set.
Tensor point_distances(const Tensor& a, const MaybeTensor& b, std::string_view metric, double p,
                       const MaybeTensor& weights, const MaybeTensor& variances,
                       const MaybeTensor& inverse_covariance) {
  const spatial::DistanceOptions options = {spatial::parse_metric(metric), p, or_undefined(weights),
                                            or_undefined(variances),
                                            or_undefined(inverse_covariance)};
  return b ? spatial::cdist(a, *b, options) : spatial::pdist(a, options);
}

const Family spatial_family("spatial_distance", [](nb::module_& module) {
  module.def("cdist", point_distances, "a"_a, "b"_a.none(), "metric"_a, "p"_a, "w"_a.none(),
             "V"_a.none(), "VI"_a.none(), no_gil);
  module.def("squareform", spatial::squareform, no_gil);
});

}  // namespace
}  // namespace weft::python
