#include "backend/gpu/shader/pieces.h"

#include <cstdlib>

#include "backend/gpu/shader/launch.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

struct Cut {
  char letter = 0;
  int64_t size = 0;
  int64_t merit = 0;
};

class Cutter {
 public:
  Cutter(const Context& context, const std::vector<Labelled>& tensors, std::string_view letters,
         const std::function<void(const Origin&)>& run)
      : context_(context), tensors_(tensors), letters_(letters), run_(run) {}

  void visit(const Origin& origin, double flops) {
    const Cut cut = choose_cut(flops);
    // If nothing can be cut, the launch says what does not fit.
    if (cut.letter == 0) return run_(origin);

    // Cuts at round numbers keep tiles whole and accesses aligned.
    const int64_t half = round_up(cut.size / 2, cut.size > 256 ? 128 : cut.size > 16 ? 8 : 1);
    std::vector<Tensor> wholes;
    wholes.reserve(tensors_.size());
    for (const Labelled& labelled : tensors_) wholes.push_back(*labelled.tensor);
    for (const auto& [start, count] : {std::pair{int64_t{0}, half}, {half, cut.size - half}}) {
      for (size_t i = 0; i < wholes.size(); ++i) {
        const size_t axis = tensors_[i].axes.find(cut.letter);
        if (axis == std::string_view::npos || !wholes[i].defined()) continue;
        *tensors_[i].tensor = view::narrow(wholes[i], static_cast<int>(axis), start, count);
      }
      Origin piece = origin;
      piece[cut.letter] += start;
      visit(piece, flops * static_cast<double>(count) / static_cast<double>(cut.size));
    }
    for (size_t i = 0; i < wholes.size(); ++i) *tensors_[i].tensor = wholes[i];
  }

 private:
  bool may_cut(char letter) const { return letters_.find(letter) != std::string_view::npos; }

  /// The cut of a tensor's widest axis in memory, or else of its longest, among those allowed.
  Cut best_cut(const Labelled& labelled, bool by_span) const {
    const Tensor& tensor = *labelled.tensor;
    Cut best;
    int64_t fixed_span = 0;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const int64_t merit = (tensor.size(axis) - 1) * (by_span ? std::abs(tensor.stride(axis)) : 1);
      if (!may_cut(labelled.axes[axis])) {
        fixed_span += merit;
      } else if (merit > best.merit) {
        best = {labelled.axes[axis], tensor.size(axis), merit};
      }
    }
    // Where the other axes alone are too wide, only a cut that is worth about as much can help.
    const bool futile = by_span && best.merit < fixed_span / 2 &&
                        byte_size(tensor.dtype(), fixed_span) > context_.binding_bytes();
    return futile ? Cut() : best;
  }

  Cut choose_cut(double flops) const {
    for (const Labelled& labelled : tensors_) {
      if (fits_binding(context_, *labelled.tensor)) continue;
      if (const Cut cut = best_cut(labelled, true); cut.letter != 0) return cut;
    }
    Cut longest;
    for (const Labelled& labelled : tensors_) {
      if (flops <= context_.queue.work_budget() || !labelled.tensor->defined()) continue;
      if (const Cut cut = best_cut(labelled, false); cut.merit > longest.merit) longest = cut;
    }
    return longest;
  }

  const Context& context_;
  const std::vector<Labelled>& tensors_;
  std::string_view letters_;
  const std::function<void(const Origin&)>& run_;
};

}  // namespace

void in_pieces(const Context& context, const std::vector<Labelled>& tensors,
               std::string_view letters, const std::function<void(const Origin&)>& run,
               double flops) {
  Cutter(context, tensors, letters, run).visit({}, flops);
}

}  // namespace weft::gpu
