// Sources of random bits.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "weft/random.h"

namespace weft::random {

/// Philox4x32-10 and Threefry4x32-20 are counter-based: they run in parallel on any device, and a
/// seed gives the same bits on all. PCG64 (XSL RR) and xoshiro256** run in order, on the host.
enum class Algorithm { philox, threefry, pcg64, xoshiro256 };

class HostStream;

/// Copies share the state.
class Engine {
 public:
  /// With Philox it has the state of Generator(seed, device).
  Engine(Algorithm algorithm, uint64_t seed, const Device& device = Device::cpu());
  /// From any amount of entropy, the lowest word first. A host engine hashes it as NumPy's
  /// SeedSequence does, and so does a counter-based one if there are more than two words.
  Engine(Algorithm algorithm, std::span<const uint32_t> entropy,
         const Device& device = Device::cpu());
  /// Philox, sharing a generator's state.
  Engine(const Generator& generator);

  Algorithm algorithm() const { return algorithm_; }
  /// Where results go by default. A counter-based engine keeps its state there.
  const Device& device() const { return device_; }

  /// Counter-based: the four words of Generator::State. Else four words of state (for PCG64 its
  /// state and then its increment, each with the high half first), whether half of an output is
  /// left over, and that half.
  std::vector<uint64_t> state() const;
  void set_state(std::span<const uint64_t> state) const;

  // For the library's own use. Each engine has one of the two.
  const std::optional<Generator>& counter() const { return counter_; }
  HostStream* host_stream() const { return host_.get(); }

 private:
  Algorithm algorithm_;
  Device device_;
  std::optional<Generator> counter_;
  std::shared_ptr<HostStream> host_;
};

}  // namespace weft::random
