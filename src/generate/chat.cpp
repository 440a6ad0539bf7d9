#include "weft/generate/chat.h"

#include <algorithm>

#include "core/fail.h"
#include "generate/chat_turn.h"
#include "generate/continuation.h"
#include "generate/token_pipeline.h"
#include "io/json.h"

namespace weft {
namespace {

// What a reply needs on the host while it is under way.
struct Turn {
  std::vector<ChatMessage> messages;  // up to the user's new one
  GenerationConfig config;
  Continuation continuation;
  ThinkSplitter splitter;
};

ChatMessage assistant_message(const ReplyText& text) {
  const Json extra = Json::object({{"reasoning_content", text.reasoning}});
  return {"assistant", text.content, text.reasoning.empty() ? "" : extra.dump()};
}

}  // namespace

class ChatSession::State {
 public:
  State(const LanguageModel& model, ChatTemplate chat_template, ChatConfig config)
      : model_(model),
        template_(std::move(chat_template)),
        config_(std::move(config)),
        options_{.variables_json = config_.variables_json},
        context_(choose_context(model, config_.generation.context)) {
    start_continuation(with_turn_ends(config_.generation));  // refuses bad settings now
    clear();
  }

  bool done() const { return !turn_; }
  const ChatReply& reply() const { return reply_; }
  const std::vector<ChatMessage>& messages() const { return messages_; }
  int64_t context() const { return context_; }

  void clear() {
    end_turn();
    messages_.clear();
    if (config_.system) messages_.push_back({"system", *config_.system});
    turns_taken_ = 0;
  }

  void send(std::string text) {
    GenerationConfig config = config_.generation;
    if (config.seed) *config.seed += turns_taken_;  // or every reply would draw the same numbers
    send(std::move(text), std::move(config));
  }

  void send(std::string text, GenerationConfig generation) {
    if (!done()) fail<ArgumentError>("chat", "the last reply is not over");
    GenerationConfig config = with_turn_ends(std::move(generation));
    std::vector<ChatMessage> messages = messages_;
    messages.push_back({"user", std::move(text)});
    ChatReply reply = fit(messages, config.max_tokens);
    check_prompt(model_, reply.prompt);

    config.max_tokens = std::min(config.max_tokens, context_ - std::ssize(reply.prompt));
    Turn turn{.config = config,
              .continuation = start_continuation(config),
              .splitter = ThinkSplitter(template_.render(messages, options_))};
    turn.messages = std::move(messages);
    reply.cached_tokens = reuse_cache(reply.prompt);
    reply_ = std::move(reply);
    turn_ = std::move(turn);
    if (config.max_tokens == 0) finish(FinishReason::length);
  }

  bool prefill(int64_t tokens) {
    if (done() || pipeline_) return false;
    return guarded([&] { return window_->prefill_chunk_of(tokens_, tokens); });
  }

  bool poll() {
    return done() || !pipeline_ || advance([&] { return pipeline_->ready(); });
  }

  ReplyText step() {
    if (done()) fail<ArgumentError>("chat", "the reply is over");
    if (!pipeline_) return guarded([&] { return prefill(); });
    const int32_t id = advance([&] { return pipeline_->take(std::ssize(tokens_)).token_id; });
    tokens_.push_back(id);
    reply_.tokens.push_back(id);
    return pass_on(turn_->continuation.push(id));
  }

  ReplyText finish(FinishReason reason) { return pass_on(turn_->continuation.finish(reason)); }

 private:
  GenerationConfig with_turn_ends(GenerationConfig config) const {
    config.validate();
    add_turn_ends(config, template_, model_);
    return config;
  }

  Continuation start_continuation(const GenerationConfig& config) const {
    return {model_, config, StreamDecoder(template_.tokenizer())};
  }

  // Dropping a turn changes every later position, and so costs a pass over all that is left. It
  // goes well below the limit, so that the next few turns need not pay that again.
  ChatReply fit(std::vector<ChatMessage>& messages, int64_t max_tokens) const {
    const int64_t limit =
        context_ - std::clamp<int64_t>(max_tokens, 1, std::max<int64_t>(context_ / 4, 1));
    const ptrdiff_t first_turn = config_.system ? 1 : 0;
    ChatReply reply{.prompt = template_.encode(messages, options_)};
    const int64_t goal = std::ssize(reply.prompt) <= limit ? limit : limit * 2 / 3;
    while (std::ssize(reply.prompt) > goal && std::ssize(messages) > first_turn + 1) {
      messages.erase(messages.begin() + first_turn, messages.begin() + first_turn + 2);
      reply.prompt = template_.encode(messages, options_);
      ++reply.dropped_turns;
    }
    if (std::ssize(reply.prompt) >= context_) {
      throw GenerationError(
          GenerationError::Cause::context,
          message("this message makes a prompt of {} tokens, which leaves no room for a reply in "
                  "a context of {}",
                  reply.prompt.size(), context_));
    }
    return reply;
  }

  // The prompt's last token is always run, for its logits.
  int64_t reuse_cache(const std::vector<int32_t>& prompt) {
    if (!window_) window_.emplace(model_, context_);
    const int64_t shared = std::ranges::mismatch(prompt, tokens_).in1 - prompt.begin();
    const int64_t kept = window_->rewind(std::min<int64_t>(shared, std::ssize(prompt) - 1));
    tokens_ = prompt;
    return kept;
  }

  ReplyText prefill() {
    if (!window_->prefill_chunk_of(tokens_)) {
      pipeline_.emplace(model_, *window_, tokens_, turn_->config);
    }
    return {};
  }

  ReplyText pass_on(std::string_view piece) {
    ReplyText text = turn_->splitter.push(piece);
    const std::optional<FinishReason> reason = turn_->continuation.finish_reason();
    if (reason) append(text, turn_->splitter.finish());
    append(reply_.text, text);
    if (!reason) return text;

    reply_.finish_reason = *reason;
    if (!reply_.tokens.empty()) {
      messages_ = std::move(turn_->messages);
      messages_.push_back(assistant_message(reply_.text));
      ++turns_taken_;
    }
    end_turn();
    return text;
  }

  void end_turn() {
    pipeline_.reset();
    turn_.reset();
  }

  template <class Read>
  std::invoke_result_t<Read> advance(const Read& read) {
    return guarded([&] {
      pipeline_->start_steps(tokens_);
      return read();
    });
  }

  // A failure leaves the cache's contents unknown.
  template <class Work>
  std::invoke_result_t<Work> guarded(const Work& work) {
    try {
      return work();
    } catch (...) {
      end_turn();
      window_.reset();
      reply_.finish_reason = FinishReason::stop;
      throw;
    }
  }

  const LanguageModel& model_;
  ChatTemplate template_;
  ChatConfig config_;
  ChatOptions options_;
  int64_t context_;
  std::vector<ChatMessage> messages_;
  uint64_t turns_taken_ = 0;
  ChatReply reply_;
  // The last prompt and its reply. The window holds a start of these or, after steps that ran
  // ahead on a GPU, these and a few more.
  std::vector<int32_t> tokens_;
  std::optional<Window> window_;
  std::optional<Turn> turn_;
  std::optional<TokenPipeline> pipeline_;
};

ChatSession::ChatSession(const LanguageModel& model, ChatTemplate chat_template, ChatConfig config)
    : state_(std::make_unique<State>(model, std::move(chat_template), std::move(config))) {}
ChatSession::ChatSession(ChatSession&&) noexcept = default;
ChatSession& ChatSession::operator=(ChatSession&&) noexcept = default;
ChatSession::~ChatSession() = default;

void ChatSession::send(std::string message) { state_->send(std::move(message)); }
void ChatSession::send(std::string message, GenerationConfig generation) {
  state_->send(std::move(message), std::move(generation));
}
bool ChatSession::done() const { return state_->done(); }
bool ChatSession::prefill(int64_t tokens) { return state_->prefill(tokens); }
bool ChatSession::poll() { return state_->poll(); }
ReplyText ChatSession::step() { return state_->step(); }
ReplyText ChatSession::stop() { return done() ? ReplyText() : state_->finish(FinishReason::stop); }
const ChatReply& ChatSession::reply() const { return state_->reply(); }
const std::vector<ChatMessage>& ChatSession::messages() const { return state_->messages(); }
void ChatSession::clear() { state_->clear(); }
int64_t ChatSession::context() const { return state_->context(); }

const ChatReply& ChatSession::ask(std::string message) {
  send(std::move(message));
  while (!done()) step();
  return reply();
}

}  // namespace weft
