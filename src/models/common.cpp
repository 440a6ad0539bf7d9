#include "models/common.h"

#include "core/fail.h"

namespace weft {
namespace {

// The first name of each activation is the one that is saved.
constexpr std::pair<std::string_view, Activation> activation_names[] = {
    {"gelu_new", Activation::gelu_tanh},  {"gelu_pytorch_tanh", Activation::gelu_tanh},
    {"gelu_fast", Activation::gelu_tanh}, {"gelu_accurate", Activation::gelu_tanh},
    {"gelu", Activation::gelu},           {"gelu_python", Activation::gelu},
    {"relu", Activation::relu},           {"silu", Activation::silu},
    {"swish", Activation::silu},          {"linear", Activation::none}};

}  // namespace

void check_sizes(std::string_view model,
                 std::initializer_list<std::pair<std::string_view, int64_t>> named_sizes) {
  constexpr int64_t largest_size = int64_t{1} << 28;
  for (const auto& [name, size] : named_sizes) {
    if (size < 1 || size > largest_size) {
      fail<ArgumentError>(model, "the {} must be from 1 to {}, not {}", name, largest_size, size);
    }
  }
}

void check_dropout(std::string_view model, double rate) {
  if (!(rate >= 0 && rate < 1)) {
    fail<ArgumentError>(model, "a dropout rate must be in [0, 1), not {}", rate);
  }
}

void refuse_field(const Json& config, std::string_view field, std::string_view feature) {
  fail<UnsupportedError>(config.source(), "'{}' asks for {}, which Weft lacks", field, feature);
}

Activation read_activation(const Json& config, std::string_view field, const char* fallback) {
  const std::string given = config[field].value_or(fallback);
  for (const auto& [name, activation] : activation_names) {
    if (name == given) return activation;
  }
  fail<UnsupportedError>(config.source(), "'{}' is \"{}\", which Weft lacks", field, given);
}

std::string_view activation_name(Activation activation) {
  for (const auto& [name, known] : activation_names) {
    if (known == activation) return name;
  }
  fail<UnsupportedError>("save", "transformers has no name for this activation");
}

}  // namespace weft
