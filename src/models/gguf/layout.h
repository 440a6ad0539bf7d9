// How a GGUF file's tensors differ from transformers': in their names, and in the order of the
// rows of Llama's queries and keys.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/json.h"
#include "weft/tensor.h"

namespace weft::gguf {

/// Divides each rotary pair's frequency.
inline constexpr std::string_view rope_divisors_tensor = "rope_freqs.weight";

class TensorLayout {
 public:
  /// `config` is transformers'.
  explicit TensorLayout(const Json& config);

  /// Nothing for a tensor that the architecture lacks. transformers' names are without the
  /// "model." or "transformer." in front.
  std::optional<std::string> from_gguf(std::string_view name) const;
  std::optional<std::string> to_gguf(std::string_view name) const;

  /// GGUF stores each head of these tensors as rows 0, D/2, 1, D/2 + 1, … so that the two columns
  /// of a rotary pair are neighbours. The result is D for them, and 1 for any other tensor.
  int64_t paired_rows(std::string_view gguf_name) const;

 private:
  bool is_gpt2_;
  int64_t paired_head_size_ = 1;
};

enum class RowOrder { transformers, gguf };

/// Whole heads of a CPU tensor, changed from the other order to this one. A head size of 1 changes
/// nothing.
Tensor reorder_rows(const Tensor& rows, int64_t head_size, RowOrder order);

}  // namespace weft::gguf
