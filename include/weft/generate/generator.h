#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/generate/config.h"
#include "weft/generate/result.h"
#include "weft/models/language_model.h"

namespace weft {

class Tokenizer;

/// A new token, as it is streamed.
struct StreamedToken {
  GenerationStep step;
  /// The text that is now certain, which may be none. It is valid UTF-8, and never part of a stop
  /// string. The prompt's text and these pieces add up to the result's text.
  std::string text;
};

/// One generation, advanced a token at a time. On a GPU it works a few tokens ahead of step().
///
/// Past the context it slides: each token then costs a fresh pass over the last `context` tokens.
class TextGenerator {
 public:
  /// The model must outlive the generator. Text and stop strings need a tokenizer, which is copied.
  /// Throws GenerationError, or IndexError for an id outside the vocabulary.
  TextGenerator(const LanguageModel& model, std::vector<int32_t> prompt,
                const GenerationConfig& config = {}, const Tokenizer* tokenizer = nullptr);
  TextGenerator(TextGenerator&&) noexcept;
  TextGenerator& operator=(TextGenerator&&) noexcept;
  ~TextGenerator();

  bool done() const;
  /// Runs at most `tokens` of the prompt ahead of the first step, for a caller who must not be
  /// held up by all of it. False, with nothing done, once no more than that is left.
  bool prefill(int64_t tokens);
  /// Starts what work it can, and says whether step() would now return without waiting for a GPU.
  bool poll();
  /// Waits for the next token. Throws ArgumentError once done(). If the model or the device
  /// throws, here or in poll(), the generation is over.
  StreamedToken step();
  /// Ends the generation now, with FinishReason::stop. Text that was held back joins the result.
  void stop();

  /// So far; at first, the prompt. Its finish_reason counts once done().
  const GenerationResult& result() const;
  /// How many of the last tokens the model sees.
  int64_t context() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Called for each new token. Returning false stops the generation.
using TokenCallback = std::function<bool(const StreamedToken&)>;

/// Runs a TextGenerator to its end.
GenerationResult generate(const LanguageModel& model, std::vector<int32_t> prompt,
                          const GenerationConfig& config = {}, const Tokenizer* tokenizer = nullptr,
                          const TokenCallback& on_token = {});
/// The same from text, with BOS first if the model asks for it.
GenerationResult generate(const LanguageModel& model, const Tokenizer& tokenizer,
                          std::string_view prompt, const GenerationConfig& config = {},
                          const TokenCallback& on_token = {});

}  // namespace weft
