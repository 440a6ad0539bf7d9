// Reads an einsum equation.
#include <algorithm>
#include <bit>

#include "core/fail.h"
#include "ops/contraction.h"

namespace weft::ops {
namespace {

constexpr std::string_view label_alphabet =
    "01234567ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr std::string_view ellipsis_labels = label_alphabet.substr(0, Shape::max_rank);

int label_number(char label) {
  return label >= 'a' ? label - 'a' + 34 : label >= 'A' ? label - 'A' + 8 : label - '0';
}

/// The letters of one operand or of the output, and the place of its ellipsis among them.
struct Subscripts {
  explicit Subscripts(std::string_view text) {
    for (size_t i = 0; i < text.size(); ++i) {
      const char next = text[i];
      if (text.substr(i, 3) == "..." && !has_ellipsis()) {
        ellipsis = letters.size();
        i += 2;
      } else if ((next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z')) {
        letters += next;
      } else if (next != ' ') {
        fail<ArgumentError>("einsum", "'{}' may hold only letters and one '...'", text);
      }
    }
  }

  bool has_ellipsis() const { return ellipsis != std::string::npos; }
  /// With an ellipsis of so many axes, which line up from the right.
  Labels expanded(size_t axes) const {
    if (!has_ellipsis()) return letters;
    return Labels(letters).insert(ellipsis, ellipsis_labels.substr(Shape::max_rank - axes));
  }

  Labels letters;
  size_t ellipsis = std::string::npos;
};

std::vector<Labels> read_inputs(std::string_view text, const std::vector<Shape>& shapes) {
  const size_t count = std::ranges::count(text, ',') + 1;
  if (count != shapes.size()) {
    fail<ArgumentError>("einsum", "'{}' names {} operands, but there are {}", text, count,
                        shapes.size());
  }
  std::vector<Labels> inputs;
  for (const Shape& shape : shapes) {
    const std::string_view own = text.substr(0, text.find(','));
    text.remove_prefix(std::min(own.size() + 1, text.size()));
    const Subscripts subscripts(own);
    const int64_t spare = shape.rank() - static_cast<int64_t>(subscripts.letters.size());
    if (spare < 0 || (spare > 0 && !subscripts.has_ellipsis())) {
      fail<ShapeError>("einsum", "'{}' does not label the axes of operand {}, of shape {}", own,
                       inputs.size(), shape);
    }
    inputs.push_back(subscripts.expanded(spare));
  }
  return inputs;
}

Labels implicit_output(const Labels& all) {
  Labels output;
  for (const char label : label_alphabet) {
    const auto count = std::ranges::count(all, label);
    if (label < 'A' ? count > 0 : count == 1) output += label;
  }
  return output;
}

Labels read_output(std::string_view text, const Labels& all) {
  const LabelSet known = Contraction::set_of(all);
  const int ellipsis_axes = std::popcount(known & Contraction::set_of(ellipsis_labels));
  const Subscripts subscripts(text);
  if (ellipsis_axes > 0 && !subscripts.has_ellipsis()) {
    fail<ArgumentError>("einsum", "the output '{}' needs a '...' for the operands' other axes",
                        text);
  }
  for (const char label : subscripts.letters) {
    if (!Contraction::holds(known, label)) {
      fail<ArgumentError>("einsum", "the output's label '{}' is in no operand", label);
    }
    if (std::ranges::count(subscripts.letters, label) > 1) {
      fail<ArgumentError>("einsum", "the output has the label '{}' twice", label);
    }
  }
  return subscripts.expanded(ellipsis_axes);
}

}  // namespace

Contraction::Contraction(std::string_view equation, const std::vector<Shape>& shapes) {
  const size_t arrow = equation.find("->");
  inputs = read_inputs(equation.substr(0, arrow), shapes);
  sizes.fill(1);
  Labels all;
  for (size_t operand = 0; operand < shapes.size(); ++operand) {
    const Labels& labels = inputs[operand];
    const Shape& shape = shapes[operand];
    all += labels;
    input_sets.push_back(0);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const char label = labels[axis];
      if (shape[axis] != shape[static_cast<int>(labels.find(label))]) {
        fail<ShapeError>("einsum", "the axes labelled '{}' of operand {}, of shape {}, differ",
                         label, operand, shape);
      }
      if (shape[axis] == 1) continue;
      int64_t& size = sizes[label_number(label)];
      if (size != 1 && size != shape[axis]) {
        fail<ShapeError>("einsum", "'{}' has size {} in operand {}, of shape {}, but {} before it",
                         label < 'A' ? "..." : Labels(1, label), shape[axis], operand, shape, size);
      }
      size = shape[axis];
      input_sets.back() |= set_of({&label, 1});
    }
  }
  output = arrow == std::string_view::npos ? implicit_output(all)
                                           : read_output(equation.substr(arrow + 2), all);
  if (output.size() > Shape::max_rank) {
    fail<ShapeError>("einsum", "the result would have {} axes, and a tensor has at most {}",
                     output.size(), Shape::max_rank);
  }
}

LabelSet Contraction::set_of(std::string_view labels) {
  LabelSet set = 0;
  for (const char label : labels) set |= LabelSet{1} << label_number(label);
  return set;
}

Labels Contraction::filter(std::string_view labels, LabelSet set) {
  Labels members;
  for (const char label : labels) {
    if (holds(set, label)) members += label;
  }
  return members;
}

Labels Contraction::spell(LabelSet set) { return filter(label_alphabet, set); }

int64_t Contraction::size_of(char label) const { return sizes[label_number(label)]; }

double Contraction::volume(LabelSet set) const {
  double product = 1;
  for (; set != 0; set &= set - 1) product *= static_cast<double>(sizes[std::countr_zero(set)]);
  return product;
}

}  // namespace weft::ops
