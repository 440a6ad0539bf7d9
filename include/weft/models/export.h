// A model in memory as one GGUF file, with f32 weights and its tokenizer.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "weft/models/transformer.h"

namespace weft {

class Tokenizer;

/// Gives the file's bytes a few megabytes at a time, and need never wait for the device.
class GgufExport {
 public:
  /// Parameters that train are copied now, so training may go on. Without a tokenizer the file
  /// takes token ids only. Throws ArgumentError for a model with an adapter, and UnsupportedError
  /// for a model or a tokenizer that GGUF cannot hold.
  GgufExport(const Transformer& model, const Tokenizer* tokenizer, std::string_view name);
  GgufExport(GgufExport&&) noexcept;
  GgufExport& operator=(GgufExport&&) noexcept;
  ~GgufExport();

  bool done() const;
  /// Starts what reads it can, and says whether step() would now return without waiting.
  bool poll();
  /// Waits for the next bytes. Throws ArgumentError once done().
  std::string step();

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Runs a GgufExport into a file. A failure leaves an old file whole.
void export_gguf(const Transformer& model, const Tokenizer* tokenizer,
                 const std::filesystem::path& path);

}  // namespace weft
