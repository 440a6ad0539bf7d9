#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/storage.h"
#include "train/digit_images.h"
#include "weft/io/idx.h"
#include "weft/ops/layout.h"
#include "weft/train/digits.h"

namespace weft {

using namespace train;

namespace {

constexpr int64_t ink_side = 20;
constexpr int64_t longest_drawing_side = 4096;
// EMNIST's 240,000 digits take 180 MiB.
constexpr IdxOptions digit_file_limit{.max_bytes = uint64_t{256} << 20};

bool holds_images(const Tensor& x) {
  return x.dtype() == DType::u8 && x.rank() == 3 && x.size(1) == digit_side &&
         x.size(2) == digit_side;
}

bool holds_labels(const Tensor& x) { return x.dtype() == DType::u8 && x.rank() == 1; }

/// A picture in floats, as rows.
struct Picture {
  Picture(int64_t rows, int64_t columns) : height(rows), width(columns), ink(rows * columns) {}

  float& at(int64_t y, int64_t x) { return ink[y * width + x]; }
  float at(int64_t y, int64_t x) const { return ink[y * width + x]; }

  int64_t height, width;
  std::vector<float> ink;
};

/// The box around all but the faintest ink. Nothing if there is none.
std::optional<Picture> crop_to_ink(const Tensor& drawing) {
  const int64_t height = drawing.size(0), width = drawing.size(1);
  const std::span pixels(host_pointer<uint8_t>(drawing), drawing.numel());
  const int faint = std::ranges::max(pixels) / 8;
  int64_t top = height, bottom = -1, left = width, right = -1;
  for (int64_t at = 0; at < std::ssize(pixels); ++at) {
    if (pixels[at] <= faint) continue;
    top = std::min(top, at / width);
    bottom = at / width;
    left = std::min(left, at % width);
    right = std::max(right, at % width);
  }
  if (bottom < 0) return std::nullopt;
  Picture box(bottom - top + 1, right - left + 1);
  for (int64_t y = 0; y < box.height; ++y) {
    std::copy_n(&pixels[(top + y) * width + left], box.width, &box.at(y, 0));
  }
  return box;
}

/// Stretches the rows to `size` pixels, each the mean of what it covers, and transposes the result.
Picture stretch_and_turn(const Picture& source, int64_t size) {
  Picture turned(size, source.height);
  const double span = static_cast<double>(source.width) / static_cast<double>(size);
  for (int64_t i = 0; i < size; ++i) {
    const double start = static_cast<double>(i) * span, end = start + span;
    for (auto x = static_cast<int64_t>(start); x < source.width && x < end; ++x) {
      const double share = (std::min<double>(x + 1, end) - std::max<double>(x, start)) / span;
      for (int64_t y = 0; y < source.height; ++y) turned.at(i, y) += share * source.at(y, x);
    }
  }
  return turned;
}

Picture fit_in_box(const Picture& source) {
  const double scale = static_cast<double>(ink_side) / std::max(source.height, source.width);
  const auto scaled = [&](int64_t size) {
    return std::max<int64_t>(1, std::llround(size * scale));
  };
  return stretch_and_turn(stretch_and_turn(source, scaled(source.width)), scaled(source.height));
}

std::vector<uint8_t> centre_by_mass(const Picture& digit) {
  double mass = 0, row_moment = 0, column_moment = 0;
  for (int64_t y = 0; y < digit.height; ++y) {
    for (int64_t x = 0; x < digit.width; ++x) {
      mass += digit.at(y, x);
      row_moment += static_cast<double>(y) * digit.at(y, x);
      column_moment += static_cast<double>(x) * digit.at(y, x);
    }
  }
  const auto corner = [&](double moment, int64_t size) {
    return std::clamp<int64_t>(std::llround(digit_side / 2.0 - moment / mass), 0,
                               digit_side - size);
  };
  const int64_t top = corner(row_moment, digit.height), left = corner(column_moment, digit.width);
  const float gain = 255 / std::ranges::max(digit.ink);
  std::vector<uint8_t> image(digit_side * digit_side);
  for (int64_t y = 0; y < digit.height; ++y) {
    for (int64_t x = 0; x < digit.width; ++x) {
      image[(top + y) * digit_side + left + x] =
          static_cast<uint8_t>(std::lround(gain * digit.at(y, x)));
    }
  }
  return image;
}

}  // namespace

Examples read_digits(const ByteSource& images, const ByteSource& labels) {
  Examples digits{read_idx(images, digit_file_limit), read_idx(labels, digit_file_limit)};
  const auto& [pixels, answers] = digits;
  if (holds_labels(pixels) && holds_images(answers)) {
    fail<FormatError>("digits", "the files are swapped: {} holds the labels, and {} the images",
                      images.name(), labels.name());
  }
  if (!holds_images(pixels)) {
    fail<FormatError>(images.name(), "it holds {} {}, not images: u8 (N, 28, 28)", pixels.dtype(),
                      pixels.shape());
  }
  if (!holds_labels(answers)) {
    fail<FormatError>(labels.name(), "it holds {} {}, not labels: u8 (N)", answers.dtype(),
                      answers.shape());
  }
  if (pixels.size(0) != answers.size(0)) {
    fail<FormatError>("digits",
                      "the files belong to different sets: {} has {} images, and {} has {} labels",
                      images.name(), pixels.size(0), labels.name(), answers.size(0));
  }
  for (const int label : answers.to_vector<uint8_t>()) {
    if (label >= digit_classes) fail<FormatError>(labels.name(), "{} is not a digit", label);
  }
  return digits;
}

Tensor prepare_digit(const Tensor& drawing) {
  if (drawing.dtype() != DType::u8 || drawing.rank() != 2 || drawing.numel() == 0 ||
      !drawing.device().is_cpu() ||
      std::max(drawing.size(0), drawing.size(1)) > longest_drawing_side) {
    fail<ShapeError>("digits", "a drawing is u8 (H, W) on the CPU, with sides from 1 to {}, not {}",
                     longest_drawing_side, describe(drawing));
  }
  const std::optional<Picture> ink = crop_to_ink(contiguous(drawing));
  return Tensor::from(
      ink ? centre_by_mass(fit_in_box(*ink)) : std::vector<uint8_t>(digit_side * digit_side),
      {digit_side, digit_side});
}

}  // namespace weft
