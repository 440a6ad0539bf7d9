#pragma once

#include <array>
#include <cstdint>

#include "weft/tensor.h"

namespace weft {

/// A stream of random numbers, the same on every device. Its state lives and advances on the
/// device, so a captured step draws new numbers at each replay. Copies share the state.
class Generator {
 public:
  /// The seed's low and high words, the count of draws, and the stream.
  using State = std::array<uint32_t, 4>;

  /// Streams of one seed are independent. Make it outside any captured step.
  explicit Generator(uint64_t seed, const Device& device = Device::cpu(), uint32_t stream = 0);

  const Device& device() const { return state_.device(); }
  /// Waits for the device.
  State state() const;
  void set_state(const State& state) const;

  /// The (4) u32 Philox key of one draw; advances the state without waiting.
  Tensor next_key() const;

 private:
  friend Generator default_generator(const Device& device);
  explicit Generator(Tensor state) : state_(std::move(state)) {}

  Tensor state_;
};

/// What ops on a device draw from: the innermost GeneratorScope's generator for that device, else
/// the device's own, which starts from seed 0.
Generator default_generator(const Device& device);
/// Restarts default_generator(device).
void manual_seed(uint64_t seed, const Device& device);

/// While it lives, `generator` is the default on its device, for this thread.
class GeneratorScope {
 public:
  explicit GeneratorScope(const Generator& generator);
  GeneratorScope(const GeneratorScope&) = delete;
  GeneratorScope& operator=(const GeneratorScope&) = delete;
  ~GeneratorScope();
};

/// From [low, high), rounded to the dtype.
Tensor uniform(const Shape& shape, double low = 0, double high = 1, DType dtype = DType::f32,
               const Device& device = Device::cpu());
Tensor normal(const Shape& shape, double mean = 0, double deviation = 1, DType dtype = DType::f32,
              const Device& device = Device::cpu());

}  // namespace weft
