#include "text/vocabulary.h"

#include <functional>
#include <utility>

#include "core/fail.h"

namespace weft::text {

void Vocabulary::add(int64_t id, std::string_view bytes, TokenKind kind) {
  if (id < 0 || id >= max_vocab_size) {
    fail<FormatError>("tokenizer", "token id {} is outside 0 to {}", id, max_vocab_size - 1);
  }
  if (this->kind(id) != TokenKind::unused) {
    fail<FormatError>("tokenizer", "two tokens have the id {}", id);
  }
  if (id >= size()) entries_.resize(id + 1);
  entries_[id] = {arena_.size(), static_cast<uint32_t>(bytes.size()), kind};
  arena_ += bytes;
  if (kind != TokenKind::regular) return;

  if (++filled_slots_ * 2 > slots_.size()) {
    const auto old = std::exchange(slots_, std::vector<int32_t>(slots_.size() * 4, -1));
    for (const int32_t held : old) {
      if (held >= 0) slots_[slot_of(this->bytes(held))] = held;
    }
  }
  slots_[slot_of(bytes)] = static_cast<int32_t>(id);
}

std::optional<int32_t> Vocabulary::find(std::string_view bytes) const {
  const int32_t id = slots_[slot_of(bytes)];
  return id < 0 ? std::nullopt : std::optional(id);
}

size_t Vocabulary::slot_of(std::string_view token) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>{}(token)&mask;
  while (slots_[slot] >= 0 && bytes(slots_[slot]) != token) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace weft::text
