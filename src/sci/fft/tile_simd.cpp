// A tile's butterflies, compiled for a few instruction sets and chosen at run time.
#include <hwy/detect_compiler_arch.h>

#include "backend/cpu/primitives.h"
#include "backend/cpu/simd/targets.h"
#include "sci/fft/tile.h"

// Highway has no vectors of doubles for wasm or 32-bit Arm.
#if HWY_ARCH_WASM || HWY_ARCH_ARM_V7
#define HWY_COMPILE_ONLY_SCALAR
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sci/fft/tile_simd.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::fft::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A vector of points. Between stages its memory holds the real parts and then the imaginary ones.
template <class T>
struct Points {
  using Tag = hn::ScalableTag<T>;
  static constexpr int64_t lanes = hn::MaxLanes(Tag());

  hn::Vec<Tag> re, im;

  static HWY_INLINE Points all(Point<T> z) { return {hn::Set(Tag(), z.re), hn::Set(Tag(), z.im)}; }
  static HWY_INLINE Points load(const Point<T>* at) {
    return {hn::Load(Tag(), &at->re), hn::Load(Tag(), &at->re + lanes)};
  }
  static HWY_INLINE Points load_pairs(const Point<T>* at) {
    Points z;
    hn::LoadInterleaved2(Tag(), &at->re, z.re, z.im);
    return z;
  }
  HWY_INLINE void store(Point<T>* at) const {
    hn::Store(re, Tag(), &at->re);
    hn::Store(im, Tag(), &at->re + lanes);
  }
  HWY_INLINE void store_pairs(Point<T>* at) const { hn::StoreInterleaved2(re, im, Tag(), &at->re); }

  HWY_INLINE Points operator+(Points b) const { return {hn::Add(re, b.re), hn::Add(im, b.im)}; }
  HWY_INLINE Points operator-(Points b) const { return {hn::Sub(re, b.re), hn::Sub(im, b.im)}; }
  HWY_INLINE Points operator*(Points b) const {
    return {hn::NegMulAdd(im, b.im, hn::Mul(re, b.re)), hn::MulAdd(im, b.re, hn::Mul(re, b.im))};
  }
  HWY_INLINE Points plus_i(Points b) const { return {hn::Sub(re, b.im), hn::Add(im, b.re)}; }
  HWY_INLINE Points minus_i(Points b) const { return {hn::Add(re, b.im), hn::Sub(im, b.re)}; }
  HWY_INLINE Points plus_scaled(Points b, T by) const {
    return {hn::MulAdd(b.re, hn::Set(Tag(), by), re), hn::MulAdd(b.im, hn::Set(Tag(), by), im)};
  }
  HWY_INLINE Points conjugate() const { return {re, hn::Neg(im)}; }
};

/// The points of one butterfly.
template <class T>
struct Wings {
  Point<T>* first;
  int64_t step;
  const Point<T>* roots;
  int64_t turn;  ///< term q is multiplied by roots[q turn]

  HWY_INLINE Points<T> get(int64_t r) const { return Points<T>::load(first + r * step); }
  HWY_INLINE void put(int64_t q, Points<T> z) const {
    (q == 0 || turn == 0 ? z : z * Points<T>::all(roots[q * turn])).store(first + q * step);
  }
};

/// Pairs each point with its mirror image, which halves the products. A `fixed` radix unrolls.
template <int64_t fixed, class T>
HWY_INLINE void odd_butterfly(const Wings<T>& wings, int64_t any_radix, int64_t root_step) {
  const int64_t radix = fixed != 0 ? fixed : any_radix;
  constexpr int64_t most_pairs = (fixed != 0 ? fixed : cpu_tuning.largest_prime) / 2;
  Points<T> sums[most_pairs];
  Points<T> differences[most_pairs];
  const Points<T> first = wings.get(0);
  Points<T> total = first;
  for (int64_t r = 0; r < radix / 2; ++r) {
    sums[r] = wings.get(r + 1) + wings.get(radix - 1 - r);
    differences[r] = wings.get(r + 1) - wings.get(radix - 1 - r);
    total = total + sums[r];
  }
  wings.put(0, total);
  for (int64_t q = 1; q <= radix / 2; ++q) {
    Points<T> even = first;
    Points<T> odd = Points<T>::all({0, 0});
    for (int64_t r = 0, power = q; r < radix / 2; ++r) {
      const Point<T> root = wings.roots[power * root_step];
      even = even.plus_scaled(sums[r], root.re);
      odd = odd.plus_scaled(differences[r], root.im);
      power += power + q < radix ? q : q - radix;
    }
    wings.put(q, even.plus_i(odd));
    wings.put(radix - q, even.minus_i(odd));
  }
}

/// One stage of `blocks` transforms of `length` points.
template <int64_t fixed, class T>
void run_stage(const Stages<T>& stages, Point<T>* points, int64_t blocks, int64_t length,
               int64_t radix) {
  const int64_t count = length / radix;
  const int64_t turn = stages.length / length;
  const Point<T>* const roots = stages.roots.data();
  for (int64_t block = 0; block < blocks; ++block) {
    for (int64_t j = 0; j < count; ++j) {
      for (int64_t line = 0; line < tile_lines<T>; line += Points<T>::lanes) {
        const Wings<T> wings = {points + (block * length + j) * tile_lines<T> + line,
                                count * tile_lines<T>, roots, j * turn};
        if constexpr (fixed == 2) {
          const Points<T> a = wings.get(0), b = wings.get(1);
          wings.put(0, a + b);
          wings.put(1, a - b);
        } else if constexpr (fixed == 4) {
          const Points<T> a = wings.get(0), b = wings.get(1), c = wings.get(2), d = wings.get(3);
          wings.put(0, (a + c) + (b + d));
          wings.put(1, (a - c).minus_i(b - d));
          wings.put(2, (a + c) - (b + d));
          wings.put(3, (a - c).plus_i(b - d));
        } else {
          odd_butterfly<fixed>(wings, radix, count * turn);
        }
      }
    }
  }
}

/// Depth first, until a block fits the first-level cache.
template <class T>
void run_stages(const Stages<T>& stages, size_t stage, Point<T>* points, int64_t length) {
  constexpr int64_t cached_points = 16384 / cpu_tile_bytes;
  for (int64_t blocks = 1; stage < stages.radices.size(); ++stage) {
    const int64_t radix = stages.radices[stage];
    const auto run = radix == 4   ? run_stage<4, T>
                     : radix == 2 ? run_stage<2, T>
                     : radix == 3 ? run_stage<3, T>
                     : radix == 5 ? run_stage<5, T>
                                  : run_stage<0, T>;
    run(stages, points, blocks, length / blocks, radix);
    blocks *= radix;
    if (length <= cached_points) continue;
    for (int64_t block = 0; block < radix; ++block) {
      run_stages(stages, stage + 1, points + block * (length / radix) * tile_lines<T>,
                 length / radix);
    }
    return;
  }
}

/// As the kernel Twist, in place.
template <class T>
void twist_tile(const Tile<T>& tile, bool is_sink) {
  const Stages<T>& stages = *tile.stages;
  const auto point = [&](int64_t k) {
    return tile.points + (is_sink ? stages.places[k] : k) * tile_lines<T>;
  };
  for (int64_t k = 0; 2 * k <= stages.length; ++k) {
    Point<T>* const low = point(k);
    Point<T>* const high = point(stages.length - k);
    for (int64_t line = 0; line < tile_lines<T>; line += Points<T>::lanes) {
      Points<T> a = Points<T>::load(low + line);
      Points<T> b = (k == 0 && is_sink ? a : Points<T>::load(high + line)).conjugate();
      if (k == 0 && !is_sink) a.im = b.im = hn::Zero(typename Points<T>::Tag());
      const Points<T> odd = (a - b) * Points<T>::all(stages.half_roots[k]);
      (a + b).minus_i(odd).store(low + line);
      (a + b).plus_i(odd).conjugate().store(high + line);
    }
  }
}

template <class T>
void run_tile(const Tile<T>& tile) {
  constexpr int64_t lines = tile_lines<T>;
  const int64_t length = tile.stages->length;
  for (int64_t r = 0; r < length + tile.twisted_source; ++r) {
    for (int64_t line = 0; line < lines; line += Points<T>::lanes) {
      Points<T> z = Points<T>::load_pairs(tile.points + r * lines + line);
      if (tile.fine != nullptr) {
        const int64_t coarse = r >> tile.shift;
        z = z * (Points<T>::load_pairs(tile.fine + (r - (coarse << tile.shift)) * lines + line) *
                 Points<T>::load_pairs(tile.coarse + coarse * lines + line));
      }
      z.store(tile.points + r * lines + line);
    }
  }
  if (tile.twisted_source) twist_tile(tile, false);
  run_stages(*tile.stages, 0, tile.points, length);
  if (tile.twisted_sink) twist_tile(tile, true);
  for (int64_t at = 0; at < (length + tile.twisted_sink) * lines; at += Points<T>::lanes) {
    Points<T>::load(tile.points + at).store_pairs(tile.points + at);
  }
}

void run_single_tile(const Tile<float>& tile) { run_tile(tile); }
void run_double_tile(const Tile<double>& tile) { run_tile(tile); }

}  // namespace weft::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::fft {

HWY_EXPORT(run_single_tile);
HWY_EXPORT(run_double_tile);

void transform_tile(const Tile<float>& tile) {
  cpu::simd_primitives();  // its first call applies WEFT_CPU_SIMD
  HWY_DYNAMIC_DISPATCH(run_single_tile)(tile);
}

void transform_tile(const Tile<double>& tile) {
  cpu::simd_primitives();
  HWY_DYNAMIC_DISPATCH(run_double_tile)(tile);
}

}  // namespace weft::fft
#endif
