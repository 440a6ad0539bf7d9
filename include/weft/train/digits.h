// Handwritten digits as MNIST holds them: 28 × 28 pixels, from 0 for paper to 255 for ink.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "weft/io/byte_source.h"
#include "weft/train/fit.h"

namespace weft {

/// u8 images (N, 28, 28) and labels (N) from a pair of idx files. Throws FormatError, which says so
/// if the files are swapped or belong to different sets.
Examples read_digits(const ByteSource& images, const ByteSource& labels);

/// Makes a u8 drawing (H, W) on the CPU look like MNIST's digits: cropped to its ink, scaled to fit
/// 20 × 20, darkened to full ink, and placed in 28 × 28 by its centre of mass. Blank stays blank.
Tensor prepare_digit(const Tensor& drawing);

enum class DigitNetwork {
  mlp,  ///< one hidden layer
  cnn,  ///< two convolutions
};

struct DigitOptions {
  DigitNetwork network = DigitNetwork::cnn;
  int64_t batch_size = 32;
  double learning_rate = 5e-3;  ///< the peak; it falls to a tenth over three epochs
  uint64_t seed = 0;
};

struct DigitStep {
  int64_t step = 0;  ///< counted from 1
  double epoch = 0;  ///< the epochs so far, with the share of the present one
  double loss = 0;
  std::optional<double> accuracy;  ///< on the held-out examples, every so often
};

/// A small network that learns digits, and need never wait for the device.
class DigitClassifier {
 public:
  /// `digits` are as read_digits() gives them. The last tenth, up to 1,000, is held out.
  DigitClassifier(const Examples& digits, const Device& device, const DigitOptions& options = {});
  DigitClassifier(DigitClassifier&&) noexcept;
  DigitClassifier& operator=(DigitClassifier&&) noexcept;
  ~DigitClassifier();

  // See TextTraining. At first one epoch is due. The last step that is due has an accuracy.
  bool done() const;
  bool poll();
  DigitStep step();
  void run_for(double epochs);
  void pause();

  /// The probabilities (10) of a u8 image (28, 28), on the classifier's device.
  Tensor predict(const Tensor& image) const;

  const Examples& training() const;
  const Examples& held_out() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
