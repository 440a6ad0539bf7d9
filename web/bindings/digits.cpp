#include "weft/train/digits.h"

#include "steps.h"
#include "weft/ops/layout.h"

namespace weft::web {
namespace {

struct Digits : Object {
  Digits(const Examples& examples, const DigitOptions& options)
      : classifier(examples, runtime_device(), options) {}

  DigitClassifier classifier;
};

DigitOptions digit_options(const Json& given) {
  DigitOptions options;
  if (given["network"].value_or("cnn") == "mlp") options.network = DigitNetwork::mlp;
  options.batch_size = given["batch"].value_or(options.batch_size);
  options.learning_rate = given["learningRate"].value_or(options.learning_rate);
  options.seed = given["seed"].value_or(options.seed);
  return options;
}

Task begin_digits(Call& call) {
  const Examples examples =
      read_digits(*call.bytes(call["the images file"]), *call.bytes(call["the labels file"]));
  const auto digits = std::make_shared<Digits>(examples, digit_options(call["options"]));
  const Json counts = Json::object({{"training", digits->classifier.training().inputs.size(0)},
                                    {"heldOut", digits->classifier.held_out().inputs.size(0)}});
  co_return Json::object({{"handle", add_object(digits)}, {"examples", counts}});
}

Task run_digits(Call& call) {
  DigitClassifier& classifier = call.object<Digits>(call["digits"])->classifier;
  classifier.run_for(call["epochs"].value_or(1.0));
  return stream_steps(call, classifier, [](const DigitStep& taken) {
    Json step = Json::object({{"step", taken.step}, {"epoch", taken.epoch}, {"loss", taken.loss}});
    if (taken.accuracy) step.set("accuracy", *taken.accuracy);
    return step;
  });
}

Task predict_digit(Call& call) {
  const auto digits = call.object<Digits>(call["digits"]);
  const auto pixels = call.bytes(call["pixels"]);
  const std::string bytes = pixels->read_string(0, pixels->size());
  const auto width = call["width"].as<int64_t>();
  Tensor image = Tensor::from_bytes(std::as_bytes(std::span(bytes)),
                                    {std::ssize(bytes) / width, width}, DType::u8);
  if (call["prepare"].value_or(true)) image = prepare_digit(image);
  const Tensor probabilities = co_await call.read(digits->classifier.predict(image));
  co_return probabilities.to_vector();
}

Task digit_example(Call& call) {
  const auto& [images, labels] = call.object<Digits>(call["digits"])->classifier.held_out();
  const auto index = call["index"].as<int64_t>();
  if (index >= images.size(0)) {
    fail<IndexError>("digits", "there is no example {} among the {} that are held out", index,
                     images.size(0));
  }
  const std::vector<uint8_t> pixels = select(images, 0, index).to_vector<uint8_t>();
  co_return Json::object({{"pixels", call.attach(std::as_bytes(std::span(pixels)))},
                          {"label", select(labels, 0, index).item<int32_t>()}});
}

const Command digits_command("digits", begin_digits);
const Command digits_run_command("digitsRun", run_digits);
const Command digits_predict_command("digitsPredict", predict_digit);
const Command digits_example_command("digitsExample", digit_example);

}  // namespace
}  // namespace weft::web
