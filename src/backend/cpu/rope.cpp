// Rotary position embedding. A token's cosines and sines serve all its heads.
#include <cmath>
#include <numbers>

#include "backend/cpu/convert.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/thread_pool.h"

namespace weft::cpu {
namespace {

template <class T>
class Rotors {
 public:
  explicit Rotors(const Rotation& rotation)
      : rotation_(rotation), pairs_(rotation.turns.numel()), cos_(pairs_), sin_(pairs_) {}

  void aim(uint32_t position) const {
    constexpr double radians_a_unit = 2 * std::numbers::pi / 4294967296.0;
    const uint32_t* const turns = host_pointer<uint32_t>(rotation_.turns);
    for (int64_t i = 0; i < pairs_; ++i) {
      const auto angle = static_cast<T>(static_cast<int32_t>(position * turns[i]) * radians_a_unit);
      cos_[i] = static_cast<T>(rotation_.scale * std::cos(angle));
      sin_[i] = static_cast<T>(rotation_.scale * std::sin(angle));
    }
  }

  void turn(T* head) const {
    if (rotation_.interleaved) return turn_pairs<2>(head, head + 1);
    turn_pairs<1>(head, head + pairs_);
  }

 private:
  template <int Step>
  void turn_pairs(T* first, T* second) const {
    for (int64_t i = 0; i < pairs_; ++i) {
      const T a = first[i * Step];
      const T b = second[i * Step];
      first[i * Step] = a * cos_[i] - b * sin_[i];
      second[i * Step] = a * sin_[i] + b * cos_[i];
    }
  }

  const Rotation& rotation_;
  int64_t pairs_;
  Scratch<T> cos_, sin_;
};

template <class T>
void run_rope(const RopeArgs& args) {
  const int64_t tokens = args.x.size(1);
  const int64_t heads = args.x.size(2);
  const int64_t width = args.x.size(3);
  const Matrix positions = matrix_of(args.positions);
  const auto heads_of = [&](const Tensor& x, int64_t row) {
    return matrix_of(x).shifted(row / tokens * x.stride(0) + row % tokens * x.stride(1));
  };
  parallel_ranges(args.x.size(0) * tokens, heads * width, [&](int64_t begin, int64_t end) {
    const Rotors<T> rotors(args.rotation);
    const Scratch<T> buffer(width);
    for (int64_t row = begin; row < end; ++row) {
      const int64_t token = row % tokens;
      const int64_t position =
          load_one<int32_t>(positions.row(row / tokens), token) + (args.adds_index ? token : 0);
      rotors.aim(static_cast<uint32_t>(args.backwards ? -position : position));
      const Matrix x = heads_of(args.x, row);
      const Matrix out = heads_of(args.out, row);
      for (int64_t head = 0; head < heads; ++head) {
        T* const values = staging(out.row(head), buffer.data());
        load_into(x.row(head), width, values);
        if (head < args.rotated_heads) rotors.turn(values);
        store(values, width, out.row(head));
      }
    }
  });
}

}  // namespace

void CpuBackend::rope(const RopeArgs& args) {
  visit_sum_type(args.out, [&]<class T>(T) { run_rope<T>(args); });
}

}  // namespace weft::cpu
