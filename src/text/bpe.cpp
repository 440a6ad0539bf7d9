#include "text/bpe.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>

#include "core/fail.h"
#include "text/unicode.h"

namespace weft::text {

Bpe::Bpe(const BpeSpec& spec) : spec_(spec), slots_(std::bit_ceil(spec.merges.size() * 2 + 1)) {
  int32_t rank = 0;
  for (const Merge& merge : spec.merges) {
    slots_[slot_of(merge.left, merge.right)] = {merge.left, merge.right, rank++};
  }
  for (size_t value = 0; value < byte_ids_.size(); ++value) {
    byte_ids_[value] = spec.vocabulary.find(std::string(1, static_cast<char>(value))).value_or(-1);
  }
}

int32_t Bpe::unit_id(std::string_view unit) const {
  if (unit.size() == 1) return byte_ids_[static_cast<uint8_t>(unit[0])];
  return spec_.vocabulary.find(unit).value_or(-1);
}

size_t Bpe::slot_of(int32_t left, int32_t right) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = (pair_key(left, right) * 0x9E3779B97F4A7C15ULL >> 36) & mask;
  while (slots_[slot].rank >= 0 && (slots_[slot].left != left || slots_[slot].right != right)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

WordEncoder::WordEncoder(const Bpe& bpe, size_t text_size, std::vector<int32_t>& ids)
    : bpe_(bpe), ids_(ids), seen_(std::bit_ceil(std::min<size_t>(text_size / 16, 1 << 16))) {}

void WordEncoder::encode(std::string_view word) {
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
    if (id < 0 && !spec.unknown) {
      fail<ArgumentError>("encode", "the vocabulary has no token for {}",
                          describe_first_char(unit));
    }
    if (id >= 0 || !after_unknown || !spec.fuse_unknown) {
      const auto position = static_cast<int32_t>(symbols_.size());
      symbols_.push_back({id < 0 ? *spec.unknown : id, position - 1, position + 1});
    }
    after_unknown = id < 0;
  }
  if (!symbols_.empty()) symbols_.back().next = -1;
}

void WordEncoder::offer_pair(int32_t position) {
  if (position < 0 || symbols_[position].next < 0) return;
  const int32_t rank = bpe_.rank(symbols_[position].id, symbols_[symbols_[position].next].id);
  if (rank < 0) return;
  candidates_.push_back(pair_key(rank, position));
  std::push_heap(candidates_.begin(), candidates_.end(), std::greater{});
}

// Takes the lowest rank, leftmost first, from a heap: O(n log n) however long the word is.
void WordEncoder::merge() {
  for (int32_t position = 0; position < std::ssize(symbols_); ++position) offer_pair(position);
  while (!candidates_.empty()) {
    std::pop_heap(candidates_.begin(), candidates_.end(), std::greater{});
    const Merge& merge = bpe_.spec().merges[candidates_.back() >> 32];
    const auto position = static_cast<int32_t>(candidates_.back());
    candidates_.pop_back();

    Symbol& left = symbols_[position];
    const bool stale =
        left.id != merge.left || left.next < 0 || symbols_[left.next].id != merge.right;
    if (stale) continue;
    Symbol& right = symbols_[left.next];
    left.id = merge.result;
    left.next = right.next;
    right.id = -1;
    if (left.next >= 0) symbols_[left.next].previous = position;
    offer_pair(left.previous);
    offer_pair(position);
  }
}

}  // namespace weft::text
