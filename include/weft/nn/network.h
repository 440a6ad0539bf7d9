// A Sequential as one file, with its layers as well as their weights.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "weft/nn/sequential.h"

namespace weft {
class ByteSource;
}

namespace weft::nn {

/// Writes a safetensors file whose metadata describes the layers. A crash or a failure leaves the
/// old file whole. Throws UnsupportedError, which names the layer, for one that is not among the
/// library's own of one input: a Lambda, a subclass, or a Linear with an unmerged adapter.
void save_network(const Sequential& network, const std::filesystem::path& path);

struct NetworkOptions {
  Device device = Device::cpu();
  std::optional<DType> dtype;  ///< of the weights; default: as they were saved
};

/// The network in eval mode. Throws NotFoundError, FormatError, or UnsupportedError for a version
/// or a layer that Weft lacks.
std::unique_ptr<Sequential> load_network(const std::filesystem::path& path,
                                         const NetworkOptions& options = {});
/// It keeps nothing of the source.
std::unique_ptr<Sequential> load_network(const std::shared_ptr<const ByteSource>& source,
                                         const NetworkOptions& options = {});

}  // namespace weft::nn
