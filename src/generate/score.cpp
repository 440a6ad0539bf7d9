#include "weft/generate/score.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/view.h"
#include "generate/window.h"
#include "weft/autograd.h"
#include "weft/text/tokenizer.h"

namespace weft {
namespace {

// Short windows are scored together, up to this many tokens in a pass.
constexpr int64_t tokens_per_pass = 1024;

// The losses of all but the first token of each of `windows` equal parts of the ids.
std::vector<float> window_losses(const LanguageModel& model, std::span<const int32_t> ids,
                                 int64_t windows = 1) {
  const NoGrad no_grad;
  const Tensor rows = id_rows(ids, windows);
  const auto columns_from = [&](int64_t first) {
    return view::contiguous(view::narrow(rows, 1, first, rows.size(1) - 1));
  };
  return model.token_losses(columns_from(0), columns_from(1)).to_vector();
}

}  // namespace

Tensor last_logits(const LanguageModel& model, std::span<const int32_t> ids,
                   std::optional<int64_t> context) {
  check_prompt(model, ids);
  Window window(model, std::min<int64_t>(choose_context(model, context), std::ssize(ids)));
  return view::select(window.fill(ids), 0, 0);
}

std::vector<float> surprisals(const LanguageModel& model, std::span<const int32_t> ids,
                              std::optional<int64_t> context) {
  check_ids(model, ids);
  const size_t span = std::min<size_t>(choose_context(model, context) + 1, ids.size());
  if (span < 2) return {};
  std::vector<float> losses = window_losses(model, ids.first(span));
  for (size_t start = 1; start + span <= ids.size(); ++start) {
    losses.push_back(window_losses(model, ids.subspan(start, span)).back());
  }
  return losses;
}

EvalResult evaluate(const LanguageModel& model, std::span<const int32_t> ids,
                    const EvalOptions& options) {
  if (options.context && *options.context < 2) {
    fail<ArgumentError>("eval", "a window needs at least 2 tokens, not {}", *options.context);
  }
  int64_t context = choose_context(model, options.context);
  if (options.second_halves && !options.context) context = std::min<int64_t>(context, 512);
  if (context < 2 || ids.size() < 2) {
    fail<ArgumentError>("eval", "there is nothing to predict in fewer than 2 tokens");
  }
  if (options.second_halves && (context < 3 || std::ssize(ids) < context)) {
    fail<ArgumentError>("eval",
                        "scoring second halves needs a whole window of at least 3 tokens; "
                        "a window has {}, and the text {}",
                        context, ids.size());
  }
  // A last window of one token predicts nothing.
  int64_t windows = (std::ssize(ids) + (options.second_halves ? 0 : context - 2)) / context;
  if (options.max_windows) {
    if (*options.max_windows < 1) {
      fail<ArgumentError>("eval", "max windows must be at least 1, not {}", *options.max_windows);
    }
    windows = std::min(windows, *options.max_windows);
  }
  ids = ids.first(std::min<size_t>(ids.size(), windows * context));
  std::vector<int32_t> with_bos;
  if (options.bos) {
    with_bos.assign(ids.begin(), ids.end());
    for (size_t start = 0; start < ids.size(); start += context) with_bos[start] = *options.bos;
    ids = with_bos;
  }
  check_ids(model, ids);

  const int64_t first_scored = options.second_halves ? context / 2 : 0;
  double total = 0;
  int64_t predictions = 0;
  for (int64_t done = 0; done < windows;) {
    const int64_t rows =
        std::max<int64_t>(1, std::min<int64_t>(tokens_per_pass, std::ssize(ids)) / context);
    const size_t count = std::min<size_t>(rows * context, ids.size());
    const std::vector<float> losses = window_losses(model, ids.first(count), rows);
    for (int64_t i = 0; i < std::ssize(losses); ++i) {
      if (i % (context - 1) < first_scored) continue;
      total += losses[i];
      ++predictions;
    }
    ids = ids.subspan(count);
    done += rows;
    if (options.on_progress) options.on_progress(done, windows);
  }
  const double loss = total / static_cast<double>(predictions);
  return {.loss = loss, .perplexity = std::exp(loss), .tokens = predictions};
}

EvalResult evaluate(const LanguageModel& model, const Tokenizer& tokenizer, std::string_view text,
                    EvalOptions options) {
  if (!options.second_halves) return evaluate(model, tokenizer.encode(text), options);
  if (!options.bos && tokenizer.wants_bos()) options.bos = tokenizer.special_ids().bos;
  return evaluate(model, tokenizer.encode(text, {.special_tokens = false, .add_bos = true}),
                  options);
}

}  // namespace weft
