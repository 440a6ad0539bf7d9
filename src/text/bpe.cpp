#include "text/bpe.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <utility>

#include "core/fail.h"
#include "text/piece_spelling.h"
#include "text/unicode.h"

namespace weft::text {
namespace {

bool no_merge_crosses_marks(const BpeSpec& spec) {
  const Vocabulary& vocabulary = spec.vocabulary;
  const auto crosses = [&](const Merge& merge) {
    return vocabulary.bytes(merge.right).starts_with(space_mark) &&
           !vocabulary.bytes(merge.left).ends_with(space_mark);
  };
  return spec.alphabet == Alphabet::characters && !spec.whole_words &&
         vocabulary.find(space_mark) && std::ranges::none_of(spec.merges, crosses);
}

}  // namespace

Bpe::Bpe(const BpeSpec& spec)
    : spec_(spec),
      slots_(std::bit_ceil(spec.merges.size() * 2 + 1)),
      marks_start_words_(no_merge_crosses_marks(spec)) {
  int32_t rank = -1;
  int32_t previous = -1;
  for (const Merge& merge : spec.merges) {
    const bool ties =
        previous >= 0 && !spec.scores.empty() && spec.scores[previous] == spec.scores[merge.result];
    if (!ties) ++rank;
    slots_[slot_of(merge.left, merge.right)] = {merge, rank};
    previous = merge.result;
  }
  for (size_t value = 0; value < byte_ids_.size(); ++value) {
    const auto byte = static_cast<char>(value);
    byte_ids_[value] = spec.vocabulary.find({&byte, 1}).value_or(-1);
    fallback_ids_[value] =
        spec.byte_fallback ? spec.vocabulary.find(spell_byte_token(byte)).value_or(-1) : -1;
  }
}

int32_t Bpe::unit_id(std::string_view unit) const {
  if (unit.size() == 1) return byte_ids_[static_cast<uint8_t>(unit[0])];
  return spec_.vocabulary.find(unit).value_or(-1);
}

size_t Bpe::slot_of(int32_t left, int32_t right) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = (pair_key(left, right) * 0x9E3779B97F4A7C15ULL >> 36) & mask;
  while (slots_[slot].rank >= 0 &&
         (slots_[slot].merge.left != left || slots_[slot].merge.right != right)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

WordEncoder::WordEncoder(const Bpe& bpe, size_t text_size, std::vector<int32_t>& ids)
    : bpe_(bpe), ids_(ids), seen_(std::bit_ceil(std::min<size_t>(text_size / 16, 1 << 16))) {}

// SentencePiece's "word" is the whole text. Short parts of it are faster, as they come again.
void WordEncoder::encode(std::string_view word) {
  if (!bpe_.marks_start_words()) return encode_cached(word);
  while (!word.empty()) {
    size_t marks = 0;
    while (word.substr(marks).starts_with(space_mark)) marks += space_mark.size();
    const std::string_view part = word.substr(0, word.find(space_mark, marks));
    encode_cached(part);
    word.remove_prefix(part.size());
  }
}

void WordEncoder::encode_cached(std::string_view word) {
  if (word.size() > Seen{}.bytes.size()) return encode_unseen(word);
  Seen& seen = seen_[std::hash<std::string_view>{}(word) & (seen_.size() - 1)];
  if (word == std::string_view(seen.bytes.data(), seen.size)) {
    for (size_t i = 0; i < seen.count; ++i) ids_.push_back(ids_[seen.start + i]);
    return;
  }
  const size_t start = ids_.size();
  encode_unseen(word);
  seen = {.size = static_cast<uint8_t>(word.size()),
          .count = static_cast<uint8_t>(ids_.size() - start),
          .start = start};
  word.copy(seen.bytes.data(), word.size());
}

void WordEncoder::encode_unseen(std::string_view word) {
  if (bpe_.spec().whole_words) {
    if (const auto id = bpe_.spec().vocabulary.find(word)) return ids_.push_back(*id);
  }
  if (word.size() > static_cast<size_t>(std::numeric_limits<int32_t>::max())) {
    fail<ArgumentError>("encode", "a word of {} is too long; encode the text in parts",
                        format_bytes(word.size()));
  }
  cut_into_units(word);
  merge();
  for (const Symbol& symbol : symbols_) {
    if (symbol.id >= 0) ids_.push_back(symbol.id);
  }
}

void WordEncoder::cut_into_units(std::string_view word) {
  const BpeSpec& spec = bpe_.spec();
  symbols_.clear();
  bool after_unknown = false;
  for (size_t at = 0, size = 1; at < word.size(); at += size) {
    if (spec.alphabet == Alphabet::characters) size = first_char(word.substr(at)).size;
    const std::string_view unit = word.substr(at, size);
    const int32_t id = bpe_.unit_id(unit);
    const auto has_token = [&](char byte) { return bpe_.fallback_id(byte) >= 0; };
    const bool unknown = id < 0 && !std::ranges::all_of(unit, has_token);
    if (id >= 0) {
      append_symbol(id);
    } else if (!unknown) {
      for (const char byte : unit) append_symbol(bpe_.fallback_id(byte));
    } else if (!spec.unknown) {
      leave_out(unit);
    } else if (!after_unknown || !spec.fuse_unknown) {
      append_symbol(*spec.unknown);
    }
    after_unknown = unknown;
  }
  if (!symbols_.empty()) symbols_.back().next = -1;
}

void WordEncoder::append_symbol(int32_t id) {
  const auto position = static_cast<int32_t>(symbols_.size());
  symbols_.push_back({id, position - 1, position + 1});
}

// SmolLM2 lacks a few rare bytes, and was trained on text without them.
void WordEncoder::leave_out(std::string_view unit) {
  if (bpe_.spec().alphabet == Alphabet::characters) {
    fail<ArgumentError>("encode", "the vocabulary has no token for {}", describe_first_char(unit));
  }
  if (std::exchange(has_warned_, true)) return;
  warn("the vocabulary has no token for {}, so it is left out", describe_first_char(unit));
}

void WordEncoder::offer_pair(int32_t position) {
  if (position < 0 || symbols_[position].next < 0) return;
  const int32_t rank = bpe_.rule(symbols_[position].id, symbols_[symbols_[position].next].id).rank;
  if (rank < 0) return;
  candidates_.push_back(pair_key(rank, position));
  std::push_heap(candidates_.begin(), candidates_.end(), std::greater{});
}

// Takes the lowest rank, leftmost first, from a heap: O(n log n) however long the word is.
void WordEncoder::merge() {
  for (int32_t position = 0; position < std::ssize(symbols_); ++position) offer_pair(position);
  while (!candidates_.empty()) {
    std::pop_heap(candidates_.begin(), candidates_.end(), std::greater{});
    const auto rank = static_cast<int32_t>(candidates_.back() >> 32);
    const auto position = static_cast<int32_t>(candidates_.back());
    candidates_.pop_back();

    Symbol& left = symbols_[position];
    if (left.id < 0 || left.next < 0) continue;
    Symbol& right = symbols_[left.next];
    const Bpe::Rule& rule = bpe_.rule(left.id, right.id);
    if (rule.rank != rank) continue;  // one of the two has changed since the offer
    left.id = rule.merge.result;
    left.next = right.next;
    right.id = -1;
    if (left.next >= 0) symbols_[left.next].previous = position;
    offer_pair(left.previous);
    offer_pair(position);
  }
}

}  // namespace weft::text
