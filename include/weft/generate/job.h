// Loading, generating and chat on threads of their own, for an app that cannot wait. Only the
// functions that say "Blocks" do so. The browser's build has no threads, and none of this.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/generate/chat.h"
#include "weft/io/model_files.h"

namespace weft {

/// A model and what turns text into its tokens. Copies share them, as may jobs that run at once.
struct LoadedModel {
  std::shared_ptr<const LanguageModel> model;
  std::optional<Tokenizer> tokenizer;
  /// Jinja. If it is empty, a chat falls back as ChatTemplate::load does.
  std::string chat_template;
};

/// Work on a thread of its own, which keeps alive what it uses. Destroying a job cancels it.
class Job {
 public:
  Job(Job&& other) noexcept = default;
  Job& operator=(Job&& other) noexcept;
  ~Job();

  /// Whether the work has ended, by success, failure or cancellation.
  bool done() const;
  /// Asks it to stop. Any thread may call this.
  void cancel() const;
  /// Blocks until done().
  void wait() const;

  // For the library's own use.
  class State;
  explicit Job(std::shared_ptr<State> state) : state_(std::move(state)) {}

 protected:
  /// Throws ArgumentError if the job was moved from.
  State& state() const;

 private:
  std::shared_ptr<State> state_;
};

struct LoadProgress {
  uint64_t downloaded_bytes = 0;
  double loaded = 0;  ///< the share of the weights, from 0 to 1
};

class LoadJob : public Job {
 public:
  using Job::Job;

  LoadProgress progress() const;
  /// The model, once. Nothing before done(), or if the load was cancelled. Throws what it threw.
  std::optional<LoadedModel> take();
};

struct LoadJobOptions {
  std::optional<Device> device;  ///< default: Device::automatic(), opened on the job's thread
  std::optional<DType> dtype;    ///< as in LoadOptions
};

/// Loads a folder, a GGUF file or a hub name, with its tokenizer if it has one.
LoadJob start_loading(std::string model, LoadJobOptions options = {});
LoadJob start_loading(std::shared_ptr<const ModelFiles> files, LoadJobOptions options = {});

/// What a TextJob has made since the last look.
struct TextUpdate {
  std::vector<int32_t> tokens;
  ReplyText text;  ///< valid UTF-8; only a chat has reasoning
  /// Set once the job is done. No later update has tokens or text.
  std::optional<FinishReason> finish_reason;
  bool cancelled = false;  ///< that is why the reason is FinishReason::stop
};

class TextJob : public Job {
 public:
  using Job::Job;

  /// If the job failed, this returns what it made before that, and from then on throws its error.
  TextUpdate poll();
  /// The same, but blocks until there is a new token or the job is done.
  TextUpdate next();
};

/// These throw at once for settings that no model could accept; the job reports other errors. A
/// text prompt gains BOS if the model asks for it.
TextJob start_generating(LoadedModel model, std::string prompt, GenerationConfig config = {});
TextJob start_generating(LoadedModel model, std::vector<int32_t> prompt,
                         GenerationConfig config = {});

/// A ChatSession whose replies are jobs. They run in the order of their messages, and may outlive
/// it. One that is cancelled stays in the conversation as far as it got.
class BackgroundChat {
 public:
  /// A fault in the template or in `config` is the error of each reply.
  explicit BackgroundChat(LoadedModel model, ChatConfig config = {});
  BackgroundChat(BackgroundChat&& other) noexcept = default;
  BackgroundChat& operator=(BackgroundChat&& other) noexcept;
  ~BackgroundChat();

  /// `generation` replaces ChatConfig::generation for this reply.
  TextJob send(std::string text, std::optional<GenerationConfig> generation = std::nullopt);
  /// The next message starts afresh, with the system prompt.
  void clear() { starts_afresh_ = true; }

 private:
  class Conversation;
  std::shared_ptr<Conversation> conversation_;
  uint64_t sent_ = 0;
  bool starts_afresh_ = false;
};

/// Drops a reference on another thread. Freeing a GPU's memory can wait for work under way, so
/// this is the way to let go of a model within a frame.
void destroy_in_background(std::shared_ptr<const void> object) noexcept;

/// Blocks until destroyed jobs have stopped, and the objects above are gone. A thread that leaves
/// such work behind does this as it ends, the main one too.
void wait_for_cleanup();

}  // namespace weft
