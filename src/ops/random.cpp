#include "weft/random.h"

#include <cmath>
#include <utility>

#include "core/formulas.h"
#include "core/random_state.h"
#include "core/rounding.h"
#include "ops/random.h"
#include "ops/shared.h"

namespace weft {

using namespace ops;

namespace {

constexpr int draw_count_word = 2;

thread_local KeyTape* innermost_tape = nullptr;
thread_local const PartOfBatch* innermost_part = nullptr;
thread_local std::vector<Generator> scoped_generators;

Generator::State initial_state(uint64_t seed, uint32_t stream) {
  return {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32), 0, stream};
}

const PartOfBatch* part_on(const Device& device) {
  const bool applies = innermost_part != nullptr && innermost_part->first.device() == device;
  return applies ? innermost_part : nullptr;
}

Tensor key_of_this_part(const Device& device) {
  Tensor key = default_generator(device).next_key();
  const PartOfBatch* part = part_on(device);
  return part != nullptr ? key + part->first : key;
}

Tensor draw(std::string_view op, Distribution distribution, double shift, double scale,
            const Shape& shape, DType dtype, const Device& device) {
  if (!is_floating(dtype)) fail<ArgumentError>(op, "the dtype must be floating, not {}", dtype);
  Tensor result = Tensor::empty(shape, dtype, device);
  if (result.numel() == 0) return result;
  device.backend().random({.distribution = distribution,
                           .key = key_of_this_part(device),
                           .shift = shift,
                           .scale = scale,
                           .out = view::reshape(result, {result.numel()})});
  return result;
}

}  // namespace

KeyTape::KeyTape(std::vector<Tensor>& keys, Mode mode)
    : keys_(keys), mode_(mode), outer_(std::exchange(innermost_tape, this)) {}

KeyTape::~KeyTape() { innermost_tape = outer_; }

Tensor KeyTape::draw(const Tensor& state, KeyTape* tape) {
  if (tape == nullptr) {
    Tensor key = clone(state);
    const Tensor count = view::narrow(state, 0, draw_count_word, 1);
    map_into(count, Formula::add, {count, 1});
    return key;
  }
  if (tape->mode_ == Mode::record) return tape->keys_.emplace_back(draw(state, tape->outer_));
  if (tape->position_ == tape->keys_.size()) {
    fail<ArgumentError>("checkpoint", "the function drew more numbers when it was called again");
  }
  return tape->keys_[tape->position_++];
}

PartOfBatch::PartOfBatch(Tensor first_row, int64_t row_count)
    : first(std::move(first_row)), rows(row_count), outer_(std::exchange(innermost_part, this)) {}

PartOfBatch::~PartOfBatch() { innermost_part = outer_; }

DropoutMask ops::draw_mask(std::string_view op, double rate, const Device& device,
                           const MaskExtent& extent) {
  if (!(rate >= 0 && rate < 1)) {
    fail<ArgumentError>(op, "the dropout rate must be in [0, 1), not {}", rate);
  }
  if (rate == 0) return {};
  const Tensor key = default_generator(device).next_key();
  const PartOfBatch* part = part_on(device);
  if (part == nullptr) return {key, rate};
  const Tensor longer = Tensor::empty({6}, DType::u32, device);
  view::copy(key, view::narrow(longer, 0, 0, 4));
  for (const auto& [word, count] : {std::pair(4, extent.blocks), std::pair(5, extent.rows)}) {
    map_into(view::select(longer, 0, word), Formula::multiply,
             {part->first, ceil_div(count, part->rows)});
  }
  return {longer, rate};
}

Generator::Generator(uint64_t seed, const Device& device, uint32_t stream)
    : state_(Tensor::empty({4}, DType::u32, device)) {
  set_state(initial_state(seed, stream));
}

Generator::State Generator::state() const {
  State words{};
  state_.read_as(DType::u32, std::as_writable_bytes(std::span(words)));
  return words;
}

void Generator::set_state(const State& state) const {
  state_.write_bytes(std::as_bytes(std::span(state)));
}

Tensor Generator::next_key() const { return KeyTape::draw(state_, innermost_tape); }

Generator default_generator(const Device& device) {
  for (auto scoped = scoped_generators.rbegin(); scoped != scoped_generators.rend(); ++scoped) {
    if (scoped->device() == device) return *scoped;
  }
  return Generator(default_random_state(device));
}

void manual_seed(uint64_t seed, const Device& device) {
  default_generator(device).set_state(initial_state(seed, 0));
}

GeneratorScope::GeneratorScope(const Generator& generator) {
  scoped_generators.push_back(generator);
}

GeneratorScope::~GeneratorScope() { scoped_generators.pop_back(); }

Tensor uniform(const Shape& shape, double low, double high, DType dtype, const Device& device) {
  if (!std::isfinite(high - low) || low > high) {
    fail<ArgumentError>("uniform", "[{}, {}) is not a finite range", low, high);
  }
  return draw("uniform", Distribution::uniform, low, high - low, shape, dtype, device);
}

Tensor normal(const Shape& shape, double mean, double deviation, DType dtype,
              const Device& device) {
  if (!std::isfinite(mean) || !std::isfinite(deviation) || deviation < 0) {
    fail<ArgumentError>("normal", "no distribution has mean {} and deviation {}", mean, deviation);
  }
  return draw("normal", Distribution::normal, mean, deviation, shape, dtype, device);
}

}  // namespace weft
