#include "text/merge_learner.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "text/bpe.h"
#include "text/byte_spelling.h"

namespace weft::text {
namespace {

/// The distinct words as linked lists of symbols, with the count and the places of every pair. A
/// merge touches only the places where its pair occurs, so long words cost no more than short ones.
class PairIndex {
 public:
  PairIndex(const WordCounts& words, const Bpe& bytes) {
    for (const auto& [word, count] : words) {
      if (symbols_.size() + word.size() > size_t{std::numeric_limits<int32_t>::max()}) {
        fail<ArgumentError>("train tokenizer", "the distinct words pass 2 GiB; train on a sample");
      }
      const auto first = static_cast<int32_t>(symbols_.size());
      const auto last = first + static_cast<int32_t>(word.size()) - 1;
      for (int32_t at = first; at <= last; ++at) {
        const int32_t id = bytes.unit_id({&word[at - first], 1});
        symbols_.push_back({count, id, at == first ? -1 : at - 1, at == last ? -1 : at + 1});
      }
      for (int32_t at = first; at < last; ++at) count_pair(at);
    }
  }

  struct Candidate {
    int64_t count;
    int32_t left;
    int32_t right;

    bool operator<(const Candidate& other) const {
      if (count != other.count) return count < other.count;
      return pair_key(left, right) > pair_key(other.left, other.right);
    }
  };

  std::optional<Candidate> take_most_frequent() {
    for (Candidate pair : std::exchange(new_pairs_, {})) {
      pair.count = count_of(pair);
      if (pair.count > 0) queue_.push(pair);
    }
    // Counts only fall once a pair is queued, so a stale entry is put right when it surfaces.
    while (!queue_.empty()) {
      const Candidate best = queue_.top();
      queue_.pop();
      const int64_t count = count_of(best);
      if (count == best.count) return best;
      if (count > 0) queue_.push({count, best.left, best.right});
    }
    return std::nullopt;
  }

  void apply(const Merge& merge) {
    auto places = std::exchange(pairs_[pair_key(merge.left, merge.right)].places, {});
    std::ranges::sort(places);  // "aaa" joins its first two
    for (const int32_t at : places) {
      Symbol& left = symbols_[at];
      if (left.id != merge.left || left.next < 0 || symbols_[left.next].id != merge.right) continue;
      Symbol& right = symbols_[left.next];
      for (const int32_t start : {left.previous, at, left.next}) discount_pair(start);
      left.id = merge.result;
      left.next = right.next;
      right.id = -1;
      if (left.next >= 0) symbols_[left.next].previous = at;
      for (const int32_t start : {left.previous, at}) count_pair(start);
    }
  }

 private:
  struct Symbol {
    int64_t weight;  // how often its word occurs
    int32_t id;
    int32_t previous;
    int32_t next;
  };
  struct Pair {
    int64_t count = 0;
    std::vector<int32_t> places;  // some may be out of date
  };

  bool starts_pair(int32_t at) const { return at >= 0 && symbols_[at].next >= 0; }

  int64_t count_of(const Candidate& pair) const {
    return pairs_.at(pair_key(pair.left, pair.right)).count;
  }

  void count_pair(int32_t at) {
    if (!starts_pair(at)) return;
    const int32_t left = symbols_[at].id;
    const int32_t right = symbols_[symbols_[at].next].id;
    const auto [entry, is_new] = pairs_.try_emplace(pair_key(left, right));
    if (is_new) new_pairs_.push_back({0, left, right});
    entry->second.count += symbols_[at].weight;
    entry->second.places.push_back(at);
  }

  void discount_pair(int32_t at) {
    if (!starts_pair(at)) return;
    pairs_[pair_key(symbols_[at].id, symbols_[symbols_[at].next].id)].count -= symbols_[at].weight;
  }

  std::vector<Symbol> symbols_;
  std::unordered_map<uint64_t, Pair> pairs_;
  std::vector<Candidate> new_pairs_;
  std::priority_queue<Candidate> queue_;
};

}  // namespace

BpeSpec learn_merges(const WordCounts& words, int32_t vocab_size, int64_t min_frequency) {
  BpeSpec spec;
  Vocabulary& vocabulary = spec.vocabulary;
  for (const char byte : bytes_in_spelling_order()) vocabulary.add(vocabulary.size(), {&byte, 1});

  PairIndex index(words, Bpe(spec));
  while (vocabulary.size() < vocab_size) {
    const auto best = index.take_most_frequent();
    if (!best || best->count < min_frequency) break;
    const Merge merge{best->left, best->right, vocabulary.size()};
    vocabulary.add(merge.result,
                   std::string(vocabulary.bytes(merge.left)).append(vocabulary.bytes(merge.right)));
    spec.merges.push_back(merge);
    index.apply(merge);
  }
  return spec;
}

}  // namespace weft::text
