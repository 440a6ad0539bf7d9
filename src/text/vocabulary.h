#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::text {

constexpr int32_t max_vocab_size = 1 << 22;

enum class TokenKind : uint8_t {
  unused,   ///< a gap in the ids
  regular,  ///< what merges and `find` can reach
  literal,  ///< in the model's table, though no merge can make it
  added,    ///< outside the model's table
};

/// The bytes of every token, and the way back from bytes to ids. Flat, so that it fills quickly.
class Vocabulary {
 public:
  /// Throws FormatError if the id is taken or out of range.
  void add(int64_t id, std::string_view bytes, TokenKind kind = TokenKind::regular);

  int32_t size() const { return static_cast<int32_t>(entries_.size()); }
  TokenKind kind(int64_t id) const {
    return id >= 0 && id < size() ? entries_[id].kind : TokenKind::unused;
  }
  std::string_view bytes(int32_t id) const {
    return {arena_.data() + entries_[id].offset, entries_[id].size};
  }
  std::optional<int32_t> find(std::string_view bytes) const;

 private:
  struct Entry {
    size_t offset = 0;
    uint32_t size = 0;
    TokenKind kind = TokenKind::unused;
  };

  /// The slot that holds the token, or the free one where it belongs.
  size_t slot_of(std::string_view token) const;

  std::string arena_;
  std::vector<Entry> entries_;
  std::vector<int32_t> slots_ = std::vector<int32_t>(1024, -1);  // at most half full
  size_t filled_slots_ = 0;
};

}  // namespace weft::text
