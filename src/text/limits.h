// Bounds on a tokenizer's files, beside max_vocab_size. Each is several times what real ones need.
#pragma once

#include <cstddef>

namespace weft::text {

inline constexpr size_t max_merges = size_t{1} << 21;
inline constexpr size_t max_split_pattern_bytes = size_t{16} << 10;
/// At each place in a text, finding an added token may compare this many bytes.
inline constexpr size_t max_added_token_bytes = 4096;
/// Finding the merges of a SentencePiece token takes quadratic time, and each byte may add one.
inline constexpr size_t max_piece_bytes = 1024;
inline constexpr size_t max_bytes_of_all_pieces = size_t{16} << 20;

}  // namespace weft::text
