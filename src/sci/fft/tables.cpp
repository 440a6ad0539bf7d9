#include "sci/fft/tables.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <numbers>

#include "sci/fft/plan.h"

namespace weft::fft {
namespace {

constexpr size_t cached_lengths = 32;

/// Whole quarter turns are taken off as integers, so the angle's rounding stays small.
Point<double> exact_root(int64_t k, int64_t n) {
  const int64_t quarters = (8 * k + n) / (2 * n);
  const double angle =
      std::numbers::pi / 2 * (static_cast<double>(4 * k - quarters * n) / static_cast<double>(n));
  Point<double> root = {std::cos(angle), -std::sin(angle)};
  for (int64_t i = 0; i < quarters; ++i) root = {root.im, -root.re};
  return root;
}

}  // namespace

Roots::Roots(int64_t n) : shift_(static_cast<int>(std::bit_width(static_cast<uint64_t>(n))) / 2) {
  const int64_t step = int64_t{1} << shift_;
  for (int64_t k = 0; k < step; ++k) fine_.push_back(exact_root(k, n));
  for (int64_t k = 0; k < n; k += step) coarse_.push_back(exact_root(k, n));
}

template <class T>
Stages<T>::Stages(int64_t n) : length(n) {
  for (const int64_t prime : prime_factors(n)) {
    if (prime == 2 && !radices.empty() && radices.back() == 2) {
      radices.back() = 4;
    } else {
      radices.push_back(prime);
    }
  }
  for (int64_t k = 0; k < n; ++k) {
    int64_t place = 0;
    int64_t digits = k;
    for (const int64_t radix : radices) {
      place = place * radix + digits % radix;
      digits /= radix;
    }
    places.push_back(static_cast<int32_t>(place));
    roots.push_back(exact_root(k, n).as<T>());
    if (2 * k <= n) half_roots.push_back(exact_root(k, 2 * n).as<T>());
  }
  places.push_back(static_cast<int32_t>(n));
}

template <class Table>
std::shared_ptr<const Table> cached_table(int64_t n) {
  using Entry = std::pair<int64_t, std::shared_ptr<const Table>>;
  static std::mutex mutex;
  static std::vector<Entry> entries;  // the last used is last
  const std::lock_guard lock(mutex);
  if (const auto found = std::ranges::find(entries, n, &Entry::first); found != entries.end()) {
    std::rotate(found, found + 1, entries.end());
  } else {
    if (entries.size() == cached_lengths) entries.erase(entries.begin());
    entries.emplace_back(n, std::make_shared<const Table>(n));
  }
  return entries.back().second;
}

template std::shared_ptr<const Roots> cached_table(int64_t);
template std::shared_ptr<const Stages<float>> cached_table(int64_t);
template std::shared_ptr<const Stages<double>> cached_table(int64_t);

}  // namespace weft::fft
