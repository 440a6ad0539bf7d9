#include "weft/generate/chat.h"

#include <atomic>
#include <chrono>
#include <csignal>

#include "chat/line_reader.h"
#include "chat/reply_printer.h"
#include "chat_template_flag.h"
#include "core/fail.h"
#include "generation_flags.h"
#include "io/platform.h"
#include "model_flags.h"
#include "output.h"

namespace weft::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view fence = R"(""")";
constexpr std::string_view help = R"(/clear  forget the conversation
/help   show this
/exit   leave, as Ctrl-D does
"""     alone on a line, starts and ends a message of several lines
Ctrl-C  stops a reply)";

std::atomic<bool> interrupted = false;

void note_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, note_interrupt);  // some systems forget the handler each time
}

// So "/usr/bin is full" is a message.
bool is_command(std::string_view line) {
  return line.size() > 1 && line.front() == '/' &&
         line.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1) == std::string_view::npos;
}

struct Speed {
  double seconds_to_first_token = 0;
  std::optional<double> tokens_per_second;  // after the first
};

Json to_json(const ChatReply& reply, const Speed& speed) {
  return Json::object({{"content", reply.text.content},
                       {"reasoning", reply.text.reasoning},
                       {"finish_reason", to_string(reply.finish_reason)},
                       {"prompt_tokens", reply.prompt},
                       {"tokens", reply.tokens},
                       {"cached_tokens", reply.cached_tokens},
                       {"dropped_turns", reply.dropped_turns},
                       {"seconds_to_first_token", speed.seconds_to_first_token},
                       {"tokens_per_second", speed.tokens_per_second}});
}

std::string summary(const ChatReply& reply, const Speed& speed) {
  return message(
      "[prompt of {} tokens ({} cached) in {:.2f} s, {} new{}, finished by {}]",
      reply.prompt.size(), reply.cached_tokens, speed.seconds_to_first_token, reply.tokens.size(),
      speed.tokens_per_second ? message(" at {:.1f} tokens/s", *speed.tokens_per_second) : "",
      to_string(reply.finish_reason));
}

class Conversation {
 public:
  Conversation(ChatSession session, bool json) : session_(std::move(session)), json_(json) {}

  void run() {
    if (typed_) {
      std::signal(SIGINT, note_interrupt);
      print_status("/help lists the commands; Ctrl-D leaves");
    }
    for (std::string line; !ended_;) {
      if (!read("> ", line) || line.find_first_not_of(" \t") == std::string::npos) continue;
      if (is_command(line)) {
        obey(line);
      } else if (line != fence || read_fenced(line)) {
        answer(line);
      }
    }
  }

 private:
  bool read(const std::string& prompt, std::string& line) {
    const LineReader::Outcome outcome = reader_->read(prompt, line);
    ended_ = outcome == LineReader::Outcome::end;
    if (outcome != LineReader::Outcome::line && typed_) print_status("");
    return outcome == LineReader::Outcome::line;
  }

  // The end of piped input closes the fence too; at a terminal it discards the text.
  bool read_fenced(std::string& text) {
    std::vector<std::string> lines;
    for (std::string line; line != fence; lines.push_back(line)) {
      if (read(". ", line)) continue;
      if (typed_) return false;
      line = fence;
    }
    lines.pop_back();
    text = join(lines, "\n");
    return !text.empty();
  }

  void obey(std::string_view command) {
    if (command == "/exit" || command == "/quit") {
      ended_ = true;
    } else if (command == "/clear") {
      session_.clear();
      print_status("[the conversation is forgotten]");
    } else if (command == "/help") {
      print_status(help);
    } else {
      report(message("there is no command {}; /help lists them", command));
    }
  }

  void answer(const std::string& text) {
    interrupted = false;
    if (!is_valid_utf8(text)) warn("the message is not UTF-8");
    try {
      session_.send(text);
    } catch (const InputError& error) {
      return report(error.what());
    }
    const ChatReply& reply = session_.reply();
    if (reply.dropped_turns > 0) {
      print_status(message("[dropped the oldest turns, {} of them, to fit a context of {}]",
                           reply.dropped_turns, session_.context()));
    }
    const Speed speed = stream();
    json_ ? print_json(to_json(reply, speed)) : print_status(summary(reply, speed));
  }

  Speed stream() {
    const std::vector<int32_t>& tokens = session_.reply().tokens;
    const Clock::time_point start = Clock::now();
    ReplyPrinter printer;
    Speed speed;
    while (!session_.done()) {
      const ReplyText text = interrupted ? session_.stop() : session_.step();
      const double elapsed = std::chrono::duration<double>(Clock::now() - start).count();
      if (tokens.size() <= 1) {
        speed.seconds_to_first_token = elapsed;
      } else {
        speed.tokens_per_second =
            static_cast<double>(tokens.size() - 1) / (elapsed - speed.seconds_to_first_token);
      }
      if (!json_) printer.push(text);
    }
    if (!json_) printer.finish();
    return speed;
  }

  void report(std::string_view what) const {
    print_status(message("error: {}", what));
    if (json_) print_json(Json::object({{"error", what}}));
  }

  ChatSession session_;
  bool json_;
  bool typed_ = platform::is_terminal(stdin);
  bool ended_ = false;
  std::unique_ptr<LineReader> reader_ = LineReader::open();
};

class Chat final : public Command {
  void declare(Flags& flags) override {
    model_.declare(flags);
    flags.option("--system", config_.system, "The system prompt");
    template_.declare(flags);
    flags
        .option("--variables", config_.variables_json,
                R"(More variables for the template, such as {"enable_thinking": false})")
        .value_name("JSON");
    generation_.declare(flags, "The most tokens in a reply (default: until the context is full)");
  }

  void run(const Context& context) override {
    config_.generation = generation_.config();
    if (!config_.variables_json.empty())
      Json::parse(config_.variables_json, "--variables").members();
    const std::optional<std::string> source = template_.source();
    const LoadedModel loaded = model_.load(context);
    ChatSession session(*loaded.model,
                        ChatTemplate::load(*loaded.files, loaded.tokenizer(), source), config_);
    Conversation(std::move(session), context.json).run();
  }

  ModelFlags model_;
  ChatTemplateFlag template_;
  ChatConfig config_;
  GenerationFlags generation_{config_.generation};
};

const Registration<Chat> chat_command("chat", "Chat with a language model");

}  // namespace
}  // namespace weft::cli
