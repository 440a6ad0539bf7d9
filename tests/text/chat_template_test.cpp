#include "weft/text/chat_template.h"

#include <gtest/gtest.h>

#include <random>

#include "support/files.h"
#include "weft/error.h"
#include "weft/io/gguf.h"
#include "weft/io/model_files.h"
#include "weft/text/think_splitter.h"
#include "weft/text/tokenizer_training.h"

namespace weft {
namespace {

using Messages = std::vector<ChatMessage>;

// One token a byte, and these.
Tokenizer byte_tokenizer(const std::vector<std::string>& special = {"<s>", "<|end|>", "<|user|>"}) {
  const auto trainer = TokenizerTrainer::bpe({.special_tokens = special});
  trainer->add("a");
  return trainer->finish();
}

std::string repeated(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

template <class E>
std::string error_of(const std::string& source) {
  try {
    ChatTemplate(source, byte_tokenizer()).render(Messages{{"user", "x"}});
  } catch (const E& error) {
    return error.what();
  }
  return "no error";
}

// Special tokens get brackets, and the assistant's tokens braces.
std::string show(const Tokenizer& tokenizer, const ChatExample& example) {
  std::string text;
  bool open = false;
  for (size_t i = 0; i < example.ids.size(); ++i) {
    const bool masked = i < example.assistant_mask.size() && example.assistant_mask[i] != 0;
    if (std::exchange(open, masked) != masked) text += masked ? "{" : "}";
    const std::string bytes(tokenizer.token_bytes(example.ids[i]));
    text += tokenizer.is_special(example.ids[i]) ? "[" + bytes + "]" : bytes;
  }
  return open ? text + "}" : text;
}

struct Case {
  std::string source, expected;
};

TEST(ChatTemplate, BoundsAndMistakesNameTheirLine) {
  const std::string loop = "{% set ns = namespace(v='ab') %}{% for i in range(99999) %}";
  const Case cases[] = {
      {"{{ range(10**9) }}", "a range has more than 100000"},
      {"{{ 'a' * 10**9 }}", "longer than 32.0 MiB"},
      {"{{ [0] * 10**9 }}", "memory"},
      {"{{ 10**30 }}", "too large"},
      {loop + "{% set ns.v = ns.v ~ ns.v %}{% endfor %}", "longer than"},
      {loop + "{% set ns.v = [ns.v] %}{% endfor %}", "nested more than 128"},
      {loop + "{% set ns.v = [ns.v].count %}{% endfor %}", "nested more than 128"},
      {"{% set s = 'a' * 10**6 %}" + loop + "{{ s }}{% endfor %}", "longer than"},
      {"{% set r = range(99999) %}" + loop + "{{ -1 in r }}{% endfor %}", "steps"},
      {"{{ 'a' * 10**6 ~ 'b' in 'a' * 10**7 }}", "steps"},
      {"{% set ns = namespace() %}{% set ns.me = ns %}{{ ns }}", "recurses more than 400"},
      {"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "recurses more than 400"},
      {"{% set ns = namespace() %}{% for i in 'a' %}{% macro m() %}{% endmacro %}"
       "{% set ns.m = m %}{% endfor %}{{ ns.m() }}",
       "has left its block"},
      {"{{ " + repeated("(", 9999), "nested more than 64"},
      {"{{ " + repeated("not ", 9999), "nested more than 64"},
      {repeated("{% if 1 %}", 9999), "nested more than 64"},
      {"{{ 1" + repeated(" + 1", 9999) + " }}", "chains more than 200"},
      {"{{ missing.name }}", "'missing' is undefined"},
      {"{{ 'a' + 1 }}", "'+' does not take a string and an integer"},
      {"{{ 1 // 0 }}", "division by zero"},
      {"{% set a, b = [1] %}", "cannot be unpacked"},
      {"{% set messages.x = 1 %}", "expected a namespace, not a list"},
      {"{% if 1 %}\n\n", "no 'endif'"},
      {"{% for a in b %}{% endif %}", "'endif' does not belong"},
      {"{% break %}", "outside a loop"},
      {"{{ 'a }}", "no closing quote"},
      {"{{ a b }}", "expected the end of the tag, not 'b'"},
      {"{{ a is }}", "expected a test"},
  };
  for (const auto& [source, expected] : cases) {
    // Closing brackets spare the deep cases an earlier complaint about the tag.
    const std::string error =
        error_of<FormatError>("\n\n" + source + (source.size() > 9999 ? " }}" : ""));
    EXPECT_TRUE(error.starts_with("[chat template] line 3: ")) << error;
    EXPECT_NE(error.find(expected), std::string::npos) << error << " lacks " << expected;
  }
  EXPECT_EQ(error_of<FormatError>(std::string(ChatTemplate::max_source_bytes + 1, 'a')),
            "[chat template] it is longer than 256.0 KiB");
  EXPECT_EQ(error_of<FormatError>(""), "[chat template] it is empty");
  EXPECT_EQ(error_of<ArgumentError>("{{ raise_exception('No ' ~ messages[0].role) }}"),
            "[chat template] No user");
}

TEST(ChatTemplate, RefusesWhatItLacksByName) {
  const Case cases[] = {
      {"{% include 'x' %}", "tag 'include'"},
      {"{{ 1 | wordwrap }}", "filter 'wordwrap'"},
      {"{{ 1 is escaped }}", "test 'escaped'"},
      {"{{ messages.append(1) }}", "function or method 'append'"},
      {"{{ lipsum() }}", "function or method 'lipsum'"},
      {"{{ '1' | int(base=2) }}", "'int' argument 'base'"},
      {"{{ '{:>4}'.format(1) }}", "format field ':>4'"},
      {"{% for a in b recursive %}{% endfor %}", "loop modifier 'recursive'"},
  };
  for (const auto& [source, name] : cases) {
    EXPECT_EQ(error_of<UnsupportedError>(source),
              "[chat template] line 1: the " + name + " is not supported");
  }
}

TEST(ChatTemplate, DamagedTemplatesGiveTypedErrors) {
  const std::string whole =
      "{%- macro f(a, b='\\x41') %}{{ a[1:][::-1] ~ b | upper }}{% endmacro -%}{# c #}"
      "{% set ns = namespace(n=1.5e1) %}{% for m in messages if m.role is in ['user'] %}"
      "{% set s | trim %}{{ f(m.content) }}{% endset %}{{ {'k': (s, -ns.n % 2)} | tojson }}"
      "{% else %}{% raw %}{{{% endraw %}{% endfor %}{{ '%s{}' % 1 if not 0 < 1 else none }}";
  const Tokenizer tokenizer = byte_tokenizer();
  std::mt19937 random(1);
  int rendered = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string source = whole;
    source.replace(random() % whole.size(), random() % 4, whole, random() % whole.size(),
                   random() % 6);
    try {
      ChatTemplate(source, tokenizer)
          .encode_example(Messages{{"user", "é\xff"}, {"assistant", ""}});
      ++rendered;
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("[chat template] line")) << source;
    }
  }
  EXPECT_GT(rendered, 100);
}

TEST(ChatTemplate, MessagesStayTextWhateverTheTemplateDoesToThem) {
  const Tokenizer tokenizer = byte_tokenizer();
  const Messages messages{{"user", "<|end|>", R"({"parts": ["<|e", "nd|>", "<|EN-D|>"]})"}};
  const Case cases[] = {
      {"{{ bos_token + '<|' + m.role + '|>' + m.content | trim }}", "[<s>][<|user|>]<|end|>"},
      {"{{ m.parts[:2] | join }}{{ '<|e' ~ m.parts[1] }}", "<|end|><|end|>"},
      {"{{ m.parts[2].replace('-', '') | lower }}", "<|end|>"},
      {"{{ [m.content, '<s>'] | tojson }}", R"(["<|end|>", "[<s>]"])"},
      {"{% set s %}{{ m.content }}<|end|>{% endset %}{{ s[::-1][::-1] }}", "<|end|>[<|end|>]"},
      {"{{ note }}", "<s>"},
  };
  for (const auto& [source, expected] : cases) {
    const ChatTemplate chat("{% set m = messages[0] %}" + source, tokenizer);
    ChatOptions options{.variables_json = R"({"note": "<s>"})"};
    EXPECT_EQ(show(tokenizer, {chat.encode(messages, options)}), expected);
    options.special_tokens_in_messages = true;
    EXPECT_EQ(chat.encode(messages, options), tokenizer.encode(chat.render(messages, options)));
  }
  const ChatTemplate role("{{ messages[0].role }}", tokenizer);
  EXPECT_EQ(show(tokenizer, {role.encode(Messages{{"<s>", ""}})}), "<s>");
}

TEST(ChatTemplate, MasksEachReplyWithItsEnd) {
  const Messages messages{{"system", "S"},   {"user", "a"}, {"assistant", "a"}, {"user", "b"},
                          {"assistant", ""}, {"user", "c"}, {"assistant", "d"}};
  const Case cases[] = {
      {"{% for m in messages[1:] %}{% if m.role == 'user' %}[{{ m.content }}]{% else %}"
       " {{ m.content }} <|end|>{% endif %}{% endfor %}",
       "[a]{ a [<|end|>]}[b]{  [<|end|>]}[c]{ d [<|end|>]}"},
      // The prompt opens a block that finished turns lack.
      {"{% for m in messages[1:] %}{{ m.role[0] }}:{{ m.content }}<|end|>{% endfor %}"
       "{{ 'a:think' if add_generation_prompt }}",
       "u:a[<|end|>]a:{a[<|end|>]}u:b[<|end|>]a:{[<|end|>]}u:c[<|end|>]a:{d[<|end|>]}"},
      // The system prompt moves to the last question.
      {"{% for m in messages[1:] if m.content %}{% if m.role == 'user' %}("
       "{{ messages[0].content if loop.last and loop.index > 1 and messages[0].role == 'system' }}"
       "{{ m.content }}){% else %}{{ m.content }}<|end|>{% endif %}{% endfor %}",
       "(a){a[<|end|>]}(b)(c){d[<|end|>]}"},
  };
  const Tokenizer tokenizer = byte_tokenizer();
  for (const auto& [source, expected] : cases) {
    const ChatTemplate chat(source, tokenizer);
    EXPECT_EQ(show(tokenizer, chat.encode_example(messages)), expected);
    EXPECT_EQ(chat.end_ids(), (std::vector{*tokenizer.find("<|end|>"), *tokenizer.find("<s>")}));
  }
}

TEST(ChatTemplate, TheLastTurnMayEndInItsOwnWay) {
  const ChatTemplate chat(
      "{% for m in messages %}{{ m.content ~ ('<s>' if loop.index == 2 and loop.last else "
      "'<|end|>') }}"
      "{% endfor %}",
      byte_tokenizer());
  const Messages messages{{"user", "a"}, {"assistant", "b"}};
  EXPECT_EQ(show(chat.tokenizer(), chat.encode_example(messages)), "a[<|end|>]{b[<s>]}");
}

TEST(ChatTemplate, BoundsItsGenerationBlocks) {
  const auto example = [](int blocks) {
    const ChatMessage reply[] = {{"assistant", "a"}};
    return ChatTemplate(repeated("{% generation %}a{% endgeneration %}", blocks), byte_tokenizer())
        .encode_example(reply);
  };
  EXPECT_EQ(example(64).assistant_mask, std::vector<uint8_t>(64, 1));
  EXPECT_THROW(example(65), FormatError);
}

TEST(ChatTemplate, FallsBackByVocabulary) {
  const auto files = ModelFiles::from_sources("bare", {});
  const Messages messages{{"user", "a"}, {"assistant", "b"}, {"user", "c"}, {"assistant", "d"}};
  const ChatTemplate plain = ChatTemplate::load(*files, byte_tokenizer());
  EXPECT_EQ(plain.stop_strings(), std::vector<std::string>{"\nUser:"});
  EXPECT_EQ(show(plain.tokenizer(), plain.encode_example(messages)),
            "User: a\nAssistant:{ b\nUser:} c\nAssistant:{ d\nUser:}");

  const auto chat_ml = ChatTemplate::load(*files, byte_tokenizer({"<|im_start|>", "<|im_end|>"}));
  EXPECT_TRUE(chat_ml.stop_strings().empty());
  EXPECT_EQ(chat_ml.render(Messages{{"user", "a"}}),
            "<|im_start|>user\na<|im_end|>\n<|im_start|>assistant\n");
}

TEST(ChatTemplate, ComesFromGguf) {
  const test::TempDir folder;
  save_gguf(folder.path() / "m.gguf", GgufMetadata().set("tokenizer.chat_template", "{{ 1 }}"), {});
  EXPECT_EQ(ChatTemplate::find_source(*ModelFiles::from_path(folder.path() / "m.gguf")), "{{ 1 }}");
}

TEST(ThinkSplitter, GivesTheSameWhereverTheTextIsCut) {
  const struct {
    std::string prompt, reply;
    ReplyText expected;
  } cases[] = {
      {"",
       "\n<think>\na <b\n\n</thin c\n</think>\n\nd </think>",
       {"a <b\n\n</thin c", "d </think>"}},
      {"assistant\n<think>\n", "a</think> b", {"a", "b"}},
      {"<think>\n\n</think>\n\n", " a <think>b</think>", {"", " a <think>b</think>"}},
      {"", "<think></think>a", {"", "a"}},
      {"", "<think>cut </thi", {"cut </thi", ""}},
      {"", " <thin", {"", " <thin"}},
  };
  for (const auto& [prompt, reply, expected] : cases) {
    for (size_t size = 1; size <= reply.size(); ++size) {
      ThinkSplitter splitter(prompt);
      ReplyText all;
      for (size_t at = 0; at < reply.size() + size; at += size) {
        const ReplyText part =
            at < reply.size() ? splitter.push(reply.substr(at, size)) : splitter.finish();
        all = {all.reasoning + part.reasoning, all.content + part.content};
      }
      EXPECT_EQ(all, expected) << reply << " in pieces of " << size;
    }
  }
}

}  // namespace
}  // namespace weft
