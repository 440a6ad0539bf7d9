// The search for the scales and offsets of a K type's groups.
#pragma once

#include <array>
#include <cstdint>

namespace weft {

/// The first value of greatest magnitude.
float peak_of(const float* x, int count);

/// Cuts 256 values into groups, and keeps for each the grid of least squared error that has been
/// tried. A value's error counts for more the larger it is in its group.
template <int groups>
class ScaleSearch {
 public:
  using Each = std::array<float, groups>;
  /// A code stands for scale · code − offset.
  struct Grids {
    Each scale, offset;
  };

  ScaleSearch(const float* values, float lowest_code, float highest_code);

  void fit_without_offsets();
  /// No offset is negative.
  void fit_with_offsets();
  void try_exactly(const Grids& grids);
  void forget();

  const Grids& best() const { return best_; }
  /// On the best grids, counted from the lowest code.
  std::array<uint8_t, 256> codes() const;

 private:
  static constexpr int size = 256 / groups;
  using Values = std::array<Each, size>;  // the groups lie side by side, so loops vectorise

  /// Weighted sums over each group, for codes q and values x.
  struct Sums {
    Each q, qq, qx;
  };

  Values nearest_codes(const Grids& grids) const;
  Sums sums_on(const Grids& grids) const;
  /// Rounds onto these grids, then tries the ones that fit those codes best.
  void try_refitted(const Grids& grids, bool with_offsets);
  void keep_better(const Grids& grids, const Sums& sums);

  float lowest_code_, highest_code_;
  Values x_, weight_;
  Each least_{}, greatest_{}, sum_of_weights_{}, sum_of_x_{};
  Grids best_{};
  std::array<double, groups> best_error_;
};

}  // namespace weft
