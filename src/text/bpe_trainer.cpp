#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "text/merge_learner.h"
#include "text/token_finder.h"
#include "text/unicode.h"
#include "text/word_splitter.h"
#include "weft/text/tokenizer_training.h"

namespace weft {
namespace {

constexpr std::string_view in_trainer = "train tokenizer";
constexpr std::string_view ascii_space = " \t\r\n";

std::vector<text::AddedToken> checked_special_tokens(const BpeTrainingOptions& options) {
  const auto& names = options.special_tokens;
  std::vector<text::AddedToken> tokens;
  for (const std::string& name : names) {
    if (name.size() < 2 || name.find_first_of(ascii_space) != std::string::npos ||
        text::valid_prefix(name) < name.size() || std::ranges::count(names, name) > 1) {
      fail<ArgumentError>(in_trainer,
                          "special token {} must be distinct UTF-8 of two or more bytes, without "
                          "whitespace",
                          tokens.size() + 1);
    }
    tokens.push_back({.text = name});
  }
  const auto least = 256 + std::ssize(names);
  if (options.vocab_size < least || options.vocab_size > text::max_vocab_size) {
    fail<ArgumentError>(in_trainer, "the vocabulary size must be from {} to {}, not {}", least,
                        text::max_vocab_size, options.vocab_size);
  }
  return tokens;
}

class BpeTrainer final : public TokenizerTrainer {
 public:
  explicit BpeTrainer(BpeTrainingOptions options)
      : options_(std::move(options)), special_tokens_(checked_special_tokens(options_)) {}

  // No word or special token runs from other text into whitespace, so the text before the last
  // such point splits the same way whatever comes next.
  void add(std::string_view chunk) override {
    const size_t searched = pending_.size();
    pending_ += chunk;
    for (size_t at = pending_.size(); at-- > std::max<size_t>(searched, 1);) {
      if (ascii_space.find(pending_[at]) == std::string_view::npos) continue;
      if (!text::is_whitespace(text::last_char({pending_.data(), at}).code)) return count_words(at);
    }
  }

  void end_document() override { count_words(pending_.size()); }

  Tokenizer finish() override {
    end_document();
    if (counts_.empty()) fail<ArgumentError>(in_trainer, "the corpus is empty");
    const auto learned = options_.vocab_size - static_cast<int32_t>(options_.special_tokens.size());
    text::TokenizerSpec spec{.words = word_split_,
                             .bpe = text::learn_merges(counts_, learned, options_.min_frequency)};
    for (const std::string& name : options_.special_tokens) {
      const int32_t id = spec.bpe.vocabulary.size();
      spec.bpe.vocabulary.add(id, name, text::TokenKind::added);
      spec.added_tokens.push_back({.text = name, .id = id});
    }
    if (!spec.added_tokens.empty()) {
      spec.special_ids.bos = spec.special_ids.eos = spec.added_tokens[0].id;
    }
    return text::make_tokenizer(std::move(spec));
  }

 private:
  /// Counts the words in the first `size` pending bytes, and drops those bytes.
  void count_words(size_t size) {
    const auto count = [&](std::string_view word) {
      auto entry = counts_.find(word);
      if (entry == counts_.end()) entry = counts_.emplace(word, 0).first;
      ++entry->second;
    };
    special_tokens_.split(
        {pending_.data(), size}, {},
        [&](std::string_view part) { words_.split(part, text::WordSplitter::Place::start, count); },
        [](int32_t) {});
    pending_.erase(0, size);
  }

  BpeTrainingOptions options_;
  text::TokenFinder special_tokens_;
  text::WordSplitSpec word_split_{.gpt2_pattern = true};
  text::WordSplitter words_{word_split_};
  text::WordCounts counts_;
  std::string pending_;
};

}  // namespace

std::unique_ptr<TokenizerTrainer> TokenizerTrainer::bpe(const BpeTrainingOptions& options) {
  return std::make_unique<BpeTrainer>(options);
}

}  // namespace weft
