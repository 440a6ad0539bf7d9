#pragma once

#include <map>
#include <string>

#include "train/plot.h"

namespace weft::train {

/// Plots by layer and step of the metrics whose names have a part "layerN", as
/// "beta_mean/layer3/mlp" has. Those are removed from `metrics`. What precedes that part names the
/// quantity, and each different ending gets a map of its own.
std::string take_layer_plots(std::map<std::string, Series>& metrics);

}  // namespace weft::train
