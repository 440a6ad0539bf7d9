#include "weft/generate/analysis.h"

#include <algorithm>

#include "generation.h"

namespace weft::web {
namespace {

/// Attention grows with the square of this.
constexpr int64_t most_analyzed_tokens = 256;
constexpr int64_t most_candidates = 1000;

// The pieces add up to the text, so a token that ends in mid-character has less than its bytes.
Json analyzed_tokens(const Tokenizer& tokenizer, std::span<const int32_t> ids,
                     std::span<const float> surprisals) {
  StreamDecoder decoder(tokenizer);
  Json tokens = Json::array();
  for (size_t at = 0; at < ids.size(); ++at) {
    tokens.push_back(Json::object({{"id", ids[at]},
                                   {"text", decoder.push(ids[at])},
                                   {"surprisal", at == 0 ? Json() : Json(surprisals[at - 1])}}));
  }
  return tokens;
}

Json candidate_rows(const Tokenizer& tokenizer, const Tensor& ids, const Tensor& probabilities) {
  const std::vector<int32_t> all_ids = ids.to_vector<int32_t>();
  const std::vector<float> all_probabilities = probabilities.to_vector();
  std::vector<Json> rows(ids.size(0), Json::array());
  for (int64_t at = 0; at < ids.numel(); ++at) {
    const int32_t id = all_ids[at];
    const std::string_view text = id < tokenizer.vocab_size() ? tokenizer.token_bytes(id) : "";
    rows[at / ids.size(1)].push_back(
        Json::object({{"id", id}, {"text", text}, {"probability", all_probabilities[at]}}));
  }
  return rows;
}

Task analyze_text(Call& call) {
  const auto model = call.object<Model>(call["model"]);
  const auto top = call["top"].value_or<int64_t>(10);
  if (top > most_candidates) {
    fail<ArgumentError>("analyze", "top must be at most {}, not {}", most_candidates, top);
  }
  std::vector<int32_t> ids = prompt_ids(*model, call["text"]);
  const int64_t limit = std::min(most_analyzed_tokens, model->network->context_length());
  Json result = Json::object({{"truncated", std::ssize(ids) > limit}});
  if (std::ssize(ids) > limit) ids.resize(limit);

  const Analysis analysis = analyze(*model->network, ids, top);
  const Tensor surprisals = co_await call.read(analysis.surprisals);
  const Tensor next_ids = co_await call.read(analysis.next_ids);
  const Tensor next_probabilities = co_await call.read(analysis.next_probabilities);
  Json attention = Json::array();
  for (const Tensor& layer : analysis.attention) {
    const Tensor weights = co_await call.read(layer);
    attention.push_back(call.attach(weights.to_vector()));
  }
  result.set("tokens", analyzed_tokens(*model->tokenizer, ids, surprisals.to_vector()));
  result.set("next", candidate_rows(*model->tokenizer, next_ids, next_probabilities));
  result.set("layers", analysis.attention.size());
  result.set("heads", analysis.attention.empty() ? 0 : analysis.attention.front().size(0));
  result.set("attention", attention);
  co_return result;
}

const Command analyze_command("analyze", analyze_text);

}  // namespace
}  // namespace weft::web
