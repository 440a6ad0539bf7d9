#include "sci/fft/plan.h"

#include <algorithm>
#include <functional>

#include "core/fail.h"
#include "weft/sci/fft.h"

namespace weft::fft {
namespace {

/// The least multiple of `product` from `target` on, by factors among `primes` and 2.
int64_t least_smooth(int64_t target, int64_t product, std::span<const int64_t> primes) {
  int64_t best = product;
  while (best < target) best *= 2;
  for (size_t i = 0; i < primes.size() && product * primes[i] < best; ++i) {
    best = std::min(best, least_smooth(target, product * primes[i], primes.subspan(i)));
  }
  return best;
}

}  // namespace

std::vector<int64_t> prime_factors(int64_t n) {
  std::vector<int64_t> primes;
  for (int64_t prime = 2; prime * prime <= n; ++prime) {
    for (; n % prime == 0; n /= prime) primes.push_back(prime);
  }
  if (n > 1) primes.push_back(n);
  return primes;
}

std::vector<int64_t> balanced_factors(int64_t n, int64_t most, int64_t fewest) {
  const std::vector<int64_t> primes = prime_factors(n);
  if (primes.empty()) return {1};
  for (size_t count = std::min<size_t>(fewest, primes.size());; ++count) {
    std::vector<int64_t> factors(count, 1);
    bool fits = true;
    for (size_t i = primes.size(); i-- > 0;) {
      int64_t& least = *std::ranges::min_element(factors);
      fits = fits && (least == 1 || least * primes[i] <= most);
      least *= primes[i];
    }
    std::ranges::sort(factors, std::greater());
    if (fits) return factors;
  }
}

int64_t next_fast_len(int64_t target, bool real) {
  if (target < 0 || target > int64_t{1} << 58) {
    fail<ArgumentError>("next_fast_len", "the target must be from 0 to 2^58, not {}", target);
  }
  constexpr int64_t odd_primes[] = {3, 5, 7, 11};
  return target == 0 ? 0 : least_smooth(target, 1, std::span(odd_primes).first(real ? 2 : 4));
}

}  // namespace weft::fft
