#include <utility>

#include "core/fail.h"
#include "generate/native/job_state.h"
#include "generate/pacing.h"
#include "weft/generate/generator.h"

namespace weft {
namespace {

void generate_for(Job::State& job, const LoadedModel& loaded, std::vector<int32_t> prompt,
                  const GenerationConfig& config) {
  TextGenerator generator(*loaded.model, std::move(prompt), config,
                          loaded.tokenizer ? &*loaded.tokenizer : nullptr);
  while (!generator.done()) {
    if (job.is_cancelled()) {
      const size_t sent = generator.result().text.size();
      generator.stop();
      return job.add_text({}, {.content = generator.result().text.substr(sent)});
    }
    if (generator.prefill(prefill_chunk)) continue;
    const StreamedToken token = generator.step();
    job.add_text({&token.step.token_id, 1}, {.content = token.text});
  }
  job.set_finish_reason(generator.result().finish_reason);
}

void reply_for(Job::State& job, ChatSession& session) {
  size_t sent = 0;
  while (!session.done()) {
    if (job.is_cancelled()) return job.add_text({}, session.stop());
    const ReplyText text = session.step();
    const std::span tokens(session.reply().tokens);
    job.add_text(tokens.subspan(std::exchange(sent, tokens.size())), text);
  }
  job.set_finish_reason(session.reply().finish_reason);
}

void check_loaded(std::string_view where, const LoadedModel& loaded, bool needs_tokenizer) {
  if (!loaded.model) fail<ArgumentError>(where, "the model is null");
  if (needs_tokenizer && !loaded.tokenizer)
    fail<NotFoundError>(where, "the model has no tokenizer");
}

}  // namespace

TextJob start_generating(LoadedModel model, std::string prompt, GenerationConfig config) {
  check_loaded("generate", model, true);
  config.validate();
  return TextJob(Job::State::start([loaded = std::move(model), text = std::move(prompt),
                                    settings = std::move(config)](Job::State& job) {
    generate_for(job, loaded, loaded.tokenizer->encode(text, {.add_bos = true}), settings);
  }));
}

TextJob start_generating(LoadedModel model, std::vector<int32_t> prompt, GenerationConfig config) {
  check_loaded("generate", model, false);
  config.validate();
  return TextJob(Job::State::start([loaded = std::move(model), ids = std::move(prompt),
                                    settings = std::move(config)](Job::State& job) {
    generate_for(job, loaded, ids, settings);
  }));
}

/// The session, which the replies' threads use in turn.
class BackgroundChat::Conversation {
 public:
  struct Request {
    uint64_t number;
    bool starts_afresh;
    std::string text;
    std::optional<GenerationConfig> generation;
  };

  Conversation(LoadedModel model, ChatConfig config)
      : loaded_(std::move(model)), config_(std::move(config)) {}

  void answer(Job::State& job, const Request& request) {
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [&] { return next_ == request.number; });
    ++next_;
    answered_.notify_all();  // the next one still needs the lock

    if (!session_) session_.emplace(*loaded_.model, chat_template(), config_);
    if (request.starts_afresh) session_->clear();
    job.throw_if_cancelled();
    if (request.generation) {
      session_->send(request.text, *request.generation);
    } else {
      session_->send(request.text);
    }
    reply_for(job, *session_);
  }

 private:
  ChatTemplate chat_template() const {
    if (!loaded_.chat_template.empty()) return {loaded_.chat_template, *loaded_.tokenizer};
    return ChatTemplate::load(*ModelFiles::from_sources("the model", {}), *loaded_.tokenizer);
  }

  const LoadedModel loaded_;
  const ChatConfig config_;
  std::mutex mutex_;
  std::condition_variable answered_;
  uint64_t next_ = 0;
  std::optional<ChatSession> session_;
};

BackgroundChat::BackgroundChat(LoadedModel model, ChatConfig config) {
  check_loaded("chat", model, true);
  conversation_ = std::make_shared<Conversation>(std::move(model), std::move(config));
  wait_for_cleanup_at_exit();  // now, in case a static comes to own the chat
}

BackgroundChat& BackgroundChat::operator=(BackgroundChat&& other) noexcept {
  BackgroundChat taken(std::move(other));
  std::swap(conversation_, taken.conversation_);
  sent_ = taken.sent_;
  starts_afresh_ = taken.starts_afresh_;
  return *this;
}

BackgroundChat::~BackgroundChat() { destroy_in_background(std::move(conversation_)); }

TextJob BackgroundChat::send(std::string text, std::optional<GenerationConfig> generation) {
  if (!conversation_) fail<ArgumentError>("chat", "it was moved from");
  if (generation) generation->validate();
  TextJob reply(
      Job::State::start([conversation = conversation_,
                         request = Conversation::Request{sent_, starts_afresh_, std::move(text),
                                                         std::move(generation)}](Job::State& job) {
        conversation->answer(job, request);
      }));
  ++sent_;
  starts_afresh_ = false;
  return reply;
}

}  // namespace weft
