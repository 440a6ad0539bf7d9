// The file is one Protocol Buffers message. The field numbers are sentencepiece_model.proto's.
#include "text/sentencepiece_model.h"

#include <bit>
#include <span>
#include <vector>

#include "core/fail.h"
#include "io/text_file.h"
#include "text/pieces.h"

namespace weft::text {
namespace {

constexpr std::string_view model_file = "tokenizer.model";
constexpr uint64_t max_file_bytes = uint64_t{64} << 20;

[[noreturn]] void reject_damage() {
  fail<FormatError>(model_file, "the file is not a SentencePiece model, or was cut short");
}

struct Field {
  uint64_t number = 0;
  uint64_t value = 0;      ///< of a number, as its bits
  std::string_view bytes;  ///< of a string or a message
};

/// Reads the fields of a message in turn.
class FieldReader {
 public:
  explicit FieldReader(std::string_view encoded) : rest_(encoded) {}

  std::optional<Field> next() {
    if (rest_.empty()) return std::nullopt;
    const uint64_t key = varint();
    switch (key & 7) {
      case 0:
        return Field{key >> 3, varint()};
      case 1:
        return Field{key >> 3, fixed(8)};
      case 2:
        return Field{key >> 3, 0, take(varint())};
      case 5:
        return Field{key >> 3, fixed(4)};
      default:
        reject_damage();
    }
  }

 private:
  std::string_view take(uint64_t size) {
    if (size > rest_.size()) reject_damage();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  uint64_t fixed(int size) {
    uint64_t value = 0;
    for (int i = 0; i < size; ++i) value |= uint64_t{static_cast<uint8_t>(take(1)[0])} << 8 * i;
    return value;
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = fixed(1);
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    reject_damage();
  }

  std::string_view rest_;
};

/// Of fields with the same number, the last counts.
std::optional<Field> find_field(std::string_view encoded, uint64_t number) {
  std::optional<Field> found;
  FieldReader reader(encoded);
  while (const auto field = reader.next()) {
    if (field->number == number) found = field;
  }
  return found;
}

int32_t integer(std::string_view encoded, uint64_t number, int32_t fallback) {
  const auto field = find_field(encoded, number);
  return field ? static_cast<int32_t>(field->value) : fallback;
}

std::string_view bytes(std::string_view encoded, uint64_t number) {
  return find_field(encoded, number).value_or(Field{}).bytes;
}

struct Outline {
  std::string_view trainer, normalizer;
  size_t pieces = 0;
};

Outline read_outline(std::string_view model) {
  Outline outline;
  FieldReader reader(model);
  while (const auto field = reader.next()) {
    if (field->number == 1 && ++outline.pieces > size_t{max_vocab_size}) {
      fail<FormatError>(model_file, "the file has more than {} tokens", max_vocab_size);
    }
    if (field->number == 2) outline.trainer = field->bytes;
    if (field->number == 3) outline.normalizer = field->bytes;
  }
  return outline;
}

std::vector<Piece> read_pieces(std::string_view model) {
  std::vector<Piece> pieces;
  FieldReader reader(model);
  while (const auto field = reader.next()) {
    if (field->number != 1) continue;
    pieces.push_back({.text = bytes(field->bytes, 1),
                      .score = std::bit_cast<float>(integer(field->bytes, 2, 0)),
                      .type = static_cast<PieceType>(integer(field->bytes, 3, 1))});
  }
  return pieces;
}

void check_settings(std::string_view trainer, std::string_view normalizer) {
  const auto refuse_if = [](bool is_set, std::string_view setting) {
    if (is_set) fail<UnsupportedError>(model_file, "the model uses {}, which Weft lacks", setting);
  };
  const int32_t model_type = integer(trainer, 3, 1);
  refuse_if(model_type != 2, model_type == 1 ? "Unigram" : "a model_type other than BPE");
  refuse_if(integer(trainer, 24, 0) != 0, "treat_whitespace_as_suffix");
  refuse_if(!bytes(normalizer, 2).empty(),
            message("the normalization '{}'", escape_controls(bytes(normalizer, 1).substr(0, 60))));
  refuse_if(integer(normalizer, 4, 1) != 0, "remove_extra_whitespaces");
  refuse_if(integer(normalizer, 5, 1) == 0, "unescaped whitespace");
}

}  // namespace

TokenizerSpec read_sentencepiece_model(const ByteSource& file) {
  if (file.size() > max_file_bytes) {
    fail<FormatError>(model_file, "the file has {}, and the limit is {}", format_bytes(file.size()),
                      format_bytes(max_file_bytes));
  }
  std::string model(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(model)));
  const Outline outline = read_outline(model);
  const std::string_view trainer = outline.trainer, normalizer = outline.normalizer;
  if (trainer.empty() || normalizer.empty()) reject_damage();
  check_settings(trainer, normalizer);

  const bool add_dummy_prefix = integer(normalizer, 3, 1) != 0;
  TokenizerSpec spec = sentencepiece_spec(read_pieces(model), add_dummy_prefix, model_file);
  const auto id_in = [&](uint64_t number, int32_t fallback) {
    const int32_t id = integer(trainer, number, fallback);
    return spec.bpe.vocabulary.kind(id) == TokenKind::unused ? std::nullopt : std::optional(id);
  };
  spec.special_ids = {
      .bos = id_in(41, 1), .eos = id_in(42, 2), .pad = id_in(43, -1), .unknown = spec.bpe.unknown};
  return spec;
}

}  // namespace weft::text
