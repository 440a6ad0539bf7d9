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
  explicit Bpe(const BpeSpec& spec);

  const BpeSpec& spec() const { return spec_; }
  /// The index of the merge that joins two tokens, or -1.
  int32_t rank(int32_t left, int32_t right) const { return slots_[slot_of(left, right)].rank; }
  /// The id of one byte or character, or -1.
  int32_t unit_id(std::string_view unit) const;

 private:
  struct Slot {
    int32_t left = 0;
    int32_t right = 0;
    int32_t rank = -1;
  };

  size_t slot_of(int32_t left, int32_t right) const;

  const BpeSpec& spec_;
  std::vector<Slot> slots_;  // open addressing, at most half full
  std::array<int32_t, 256> byte_ids_{};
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

  void encode_unseen(std::string_view word);
  void cut_into_units(std::string_view word);
  void merge();
  void offer_pair(int32_t position);

  const Bpe& bpe_;
  std::vector<int32_t>& ids_;
  std::vector<Seen> seen_;
  std::vector<Symbol> symbols_;
  std::vector<uint64_t> candidates_;  // a min-heap of (rank, position)
};

}  // namespace weft::text
