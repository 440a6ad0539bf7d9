// How a length is cut into passes, and a pass into stages.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::fft {

struct Tuning {
  int64_t longest_row;     ///< of a transform of contiguous points in one pass
  int64_t longest_column;  ///< of any other pass
  int64_t largest_prime;   ///< a length with a larger factor takes Bluestein's algorithm
  int64_t piece_bytes;     ///< of the temporaries between passes, where the batch can be cut
};

constexpr Tuning cpu_tuning = {4096, 4096, 127, int64_t{16} << 20};
constexpr Tuning gpu_tuning = {4096, 1024, 31, int64_t{1} << 30};

// A GPU's workgroup. It takes 4 bytes of workgroup memory a point, and the baseline has 16 KiB.
constexpr int64_t row_tile_points = 2048;
constexpr int64_t column_tile_points = 4096;
constexpr int64_t tile_threads = 256;
constexpr int64_t largest_radix = 16;

/// The bytes of neighbouring lines that the CPU transforms together.
constexpr int64_t cpu_tile_bytes = 128;

/// In ascending order, with repeats.
std::vector<int64_t> prime_factors(int64_t n);

/// At least `fewest` factors of n where it has that many, and else few and alike, largest first.
/// None but a prime exceeds `most`.
std::vector<int64_t> balanced_factors(int64_t n, int64_t most, int64_t fewest = 1);

}  // namespace weft::fft
