// How every command that runs a model names and loads it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "command.h"
#include "weft/models/transformer.h"
#include "weft/text/tokenizer.h"

namespace weft::cli {

struct LoadedModel {
  /// Throws InputError if the model has none that Weft can read.
  Tokenizer tokenizer() const { return Tokenizer::load(*files); }

  std::shared_ptr<const ModelFiles> files;  ///< with the tokenizer and the chat template
  std::unique_ptr<Transformer> model;
};

struct ModelHelp {
  std::optional<std::string> optional_model;  ///< for a command that runs without one too
  std::string dtype = "The type of the matrices (default: f16, or bf16 or quantized as stored)";
};

class ModelFlags {
 public:
  /// MODEL and the flags that say how to load it.
  void declare(Flags& flags, const ModelHelp& help = {});
  /// Fetches the model and its adapter, showing downloads on standard error.
  std::shared_ptr<const ModelFiles> open(ModelParts parts = ModelParts::all) const;
  /// Opens the device, which it names on standard error, and loads open()'s files.
  LoadedModel load(const Context& context, ModelParts parts = ModelParts::all) const;
  /// The last step of the above, for a command that has other work to start before it.
  std::unique_ptr<Transformer> load(const ModelFiles& files, const Device& device) const;

  /// MODEL as it was typed.
  const std::string& name() const { return name_; }
  bool has_adapter() const { return adapter_.has_value(); }
  std::optional<DType> dtype() const { return parse_dtype(dtype_); }

 private:
  std::string name_, dtype_;
  std::optional<std::string> adapter_;
};

}  // namespace weft::cli
