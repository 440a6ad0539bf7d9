// Byte-pair encoding of single words.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "text/spec.h"

namespace weft::text {

constexpr uint64_t pair_key(int32_t left, int32_t right) {
  return uint64_t{static_cast<uint32_t>(left)} << 32 | static_cast<uint32_t>(right);
}

/// The tables that encoding reads. `spec` must outlive it.
class Bpe {
 public:
  struct Rule {
    Merge merge;
    int32_t rank = -1;  ///< the lowest applies first; -1 if the two tokens do not join
  };

  explicit Bpe(const BpeSpec& spec);

  const BpeSpec& spec() const { return spec_; }
  const Rule& rule(int32_t left, int32_t right) const { return slots_[slot_of(left, right)]; }
  /// The id of one byte or character, or -1.
  int32_t unit_id(std::string_view unit) const;
  /// The id that stands for a byte of a character which the vocabulary lacks, or -1.
  int32_t fallback_id(char byte) const { return fallback_ids_[static_cast<uint8_t>(byte)]; }
  /// Whether no token reaches back over the start of a run of space marks.
  bool marks_start_words() const { return marks_start_words_; }

 private:
  size_t slot_of(int32_t left, int32_t right) const;

  const BpeSpec& spec_;
  std::vector<Rule> slots_;  // open addressing, at most half full
  std::array<int32_t, 256> byte_ids_{};
  std::array<int32_t, 256> fallback_ids_{};
  bool marks_start_words_;
};

/// Appends the ids of one word after another to `ids`. It serves one call on one thread.
class WordEncoder {
 public:
  WordEncoder(const Bpe& bpe, size_t text_size, std::vector<int32_t>& ids);

  void encode(std::string_view word);

 private:
  /// A short word that was met before, and where its tokens are in `ids_`.
  struct Seen {
    std::array<char, 22> bytes{};
    uint8_t size = 0;
    uint8_t count = 0;
    size_t start = 0;
  };
  /// A node of the word's linked list. A symbol that was merged into the one before has id -1.
  struct Symbol {
    int32_t id;
    int32_t previous;
    int32_t next;
  };

  void encode_cached(std::string_view word);
  void encode_unseen(std::string_view word);
  void cut_into_units(std::string_view word);
  void append_symbol(int32_t id);
  void leave_out(std::string_view unit);
  void merge();
  void offer_pair(int32_t position);

  const Bpe& bpe_;
  std::vector<int32_t>& ids_;
  std::vector<Seen> seen_;
  std::vector<Symbol> symbols_;
  std::vector<uint64_t> candidates_;  // a min-heap of (rank, position)
  bool has_warned_ = false;
};

}  // namespace weft::text
