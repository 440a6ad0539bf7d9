#include "weft/sci/engine.h"

#include <algorithm>
#include <bit>

#include "core/fail.h"
#include "sci/random/host_stream.h"

namespace weft::random {
namespace {

/// O'Neill's hash, whose factor moves on at each use.
class SeedHash {
 public:
  SeedHash(uint32_t start, uint32_t step) : factor_(start), step_(step) {}
  uint32_t operator()(uint32_t value) {
    value ^= factor_;
    factor_ *= step_;
    value *= factor_;
    return value ^ value >> 16;
  }

 private:
  uint32_t factor_, step_;
};

/// NumPy's SeedSequence(entropy).generate_state(4, uint64).
std::array<uint64_t, 4> spread_entropy(std::span<const uint32_t> entropy) {
  SeedHash hash_in(0x43B0D7E5, 0x931E8875);
  std::array<uint32_t, 4> pool{};
  for (size_t i = 0; i < pool.size(); ++i) pool[i] = hash_in(i < entropy.size() ? entropy[i] : 0);
  const auto stir = [&](uint32_t& word, uint32_t value) {
    word = 0xCA01F9DD * word - 0x4973F715 * hash_in(value);
    word ^= word >> 16;
  };
  for (const uint32_t& source : pool) {
    for (uint32_t& word : pool) {
      if (&word != &source) stir(word, source);
    }
  }
  for (size_t i = pool.size(); i < entropy.size(); ++i) {
    for (uint32_t& word : pool) stir(word, entropy[i]);
  }
  SeedHash hash_out(0x8B51F9DD, 0x58F38DED);
  std::array<uint64_t, 4> state{};
  for (size_t i = 0; i < 8; ++i) state[i / 2] |= uint64_t{hash_out(pool[i % 4])} << (i % 2 * 32);
  return state;
}

void add_to_pcg_state(std::array<uint64_t, 4>& words, uint64_t high, uint64_t low) {
  words[1] += low;
  words[0] += high + (words[1] < low ? 1 : 0);
}

uint64_t next_pcg64(std::array<uint64_t, 4>& words) {
  constexpr uint64_t high = 0x2360ED051FC65DA4;
  constexpr uint64_t low = 0x4385DF649FCCF645;
  words[0] = words[0] * low + words[1] * high + high_product(words[1], low);
  words[1] *= low;
  add_to_pcg_state(words, words[2], words[3]);
  return std::rotr(words[0] ^ words[1], static_cast<int>(words[0] >> 58));
}

uint64_t next_xoshiro256(std::array<uint64_t, 4>& words) {
  const auto [a, b, c, d] = words;
  words = {a ^ b ^ d, a ^ b ^ c, a ^ c ^ b << 17, std::rotl(b ^ d, 45)};
  return std::rotl(b * 5, 7) * 9;
}

}  // namespace

HostStream::HostStream(Algorithm algorithm, std::span<const uint32_t> entropy)
    : words(spread_entropy(entropy)), algorithm_(algorithm) {
  if (algorithm != Algorithm::pcg64) return;
  const std::array<uint64_t, 4> seed = words;
  words = {0, 0, seed[2] << 1 | seed[3] >> 63, seed[3] << 1 | 1};
  next_pcg64(words);
  add_to_pcg_state(words, seed[0], seed[1]);
  next_pcg64(words);
}

uint64_t HostStream::next64() {
  return algorithm_ == Algorithm::pcg64 ? next_pcg64(words) : next_xoshiro256(words);
}

Engine::Engine(Algorithm algorithm, uint64_t seed, const Device& device)
    : Engine(algorithm, std::array{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)},
             device) {}

Engine::Engine(Algorithm algorithm, std::span<const uint32_t> entropy, const Device& device)
    : algorithm_(algorithm), device_(device) {
  if (algorithm == Algorithm::pcg64 || algorithm == Algorithm::xoshiro256) {
    host_ = std::make_shared<HostStream>(algorithm, entropy);
  } else if (entropy.size() > 2) {
    const std::array<uint64_t, 4> hashed = spread_entropy(entropy);
    counter_.emplace(hashed[0], device, static_cast<uint32_t>(hashed[1]));
  } else {
    uint64_t seed = 0;
    for (size_t i = 0; i < entropy.size(); ++i) seed |= uint64_t{entropy[i]} << (32 * i);
    counter_.emplace(seed, device);
  }
}

Engine::Engine(const Generator& generator)
    : algorithm_(Algorithm::philox), device_(generator.device()), counter_(generator) {}

std::vector<uint64_t> Engine::state() const {
  if (counter_) {
    const Generator::State words = counter_->state();
    return {words.begin(), words.end()};
  }
  const std::lock_guard lock(host_->mutex);
  const auto [a, b, c, d] = host_->words;
  return {a, b, c, d, host_->has_half ? 1U : 0U, host_->half};
}

void Engine::set_state(std::span<const uint64_t> state) const {
  const size_t size = counter_ ? 4 : 6;
  if (state.size() != size) {
    fail<ArgumentError>("set_state", "the state has {} words, not {}", size, state.size());
  }
  if (std::ranges::max(state.last(counter_ ? 4 : 2)) > UINT32_MAX) {
    fail<ArgumentError>("set_state", "a word of the state has more than 32 bits");
  }
  if (counter_) {
    Generator::State words{};
    std::ranges::copy(state, words.begin());
    return counter_->set_state(words);
  }
  if (std::ranges::max(state.first(4)) == 0) {
    fail<ArgumentError>("set_state", "a state of zeros gives nothing but zeros");
  }
  const std::lock_guard lock(host_->mutex);
  std::ranges::copy(state.first(4), host_->words.begin());
  host_->has_half = state[4] != 0;
  host_->half = static_cast<uint32_t>(state[5]);
}

}  // namespace weft::random
