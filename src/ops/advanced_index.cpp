// NumPy's indexing by several arrays and masks at once.
#include <algorithm>

#include "ops/places.h"
#include "weft/ops/in_place.h"
#include "weft/ops/mask.h"

namespace weft {

using namespace ops;

namespace {

/// An index as integers for single axes of a reshaped view of x.
class AdvancedIndex {
 public:
  AdvancedIndex(std::string_view op, const Tensor& x, const Tensors& entries)
      : op_(op), target_(view::strided(x, x.shape(), x.strides(), x.offset())) {
    int axis = 0;
    for (const Tensor& entry : entries) {
      const bool is_mask = entry.defined() && entry.dtype() == DType::boolean;
      if (axis + (is_mask ? entry.rank() : 1) > target_.rank()) {
        fail<IndexError>(op, "too many indices for a tensor of shape {}", x.shape());
      }
      if (is_mask) {
        axis += add_mask(axis, entry);
        continue;
      }
      if (entry.defined()) add_integers(axis, entry);
      ++axis;
    }
    if (arrays_.empty()) {
      target_ = view::unsqueeze(target_, 0);
      add_integers(0, Tensor::from<int32_t>({0}, {}));
    }
  }

  /// x with the axes of each mask as one, where that is a view.
  const Tensor& target() const { return target_; }

  Places places() const {
    Places places = {{.op = op_, .indexed = axes_, .distinct = mask_count_ == common_.numel()}};
    const bool are_neighbours = axes_[-1] - axes_[0] < axes_.rank();
    const int64_t position = are_neighbours ? axes_[0] : 0;
    int axes_after = 0;
    for (int axis = 0; axis < target_.rank(); ++axis) {
      if (axis == position) {
        for (const int64_t size : common_) places.layout.add_axis(size, PlaceLayout::no_axis);
      }
      if (std::find(axes_.begin(), axes_.end(), axis) != axes_.end()) continue;
      places.layout.add_axis(target_.size(axis), axis);
      axes_after += axis >= position ? 1 : 0;
    }
    for (int i = 0; i < axes_.rank(); ++i) {
      // As in NumPy, indices that choose nothing are not checked.
      const Tensor array = common_.numel() > 0 ? arrays_[i] : broadcast_to(arrays_[i], common_);
      Shape aligned = array.shape();
      for (int after = 0; after < axes_after; ++after) aligned.push_back(1);
      const int64_t size = target_.size(static_cast<int>(axes_[i]));
      places.indices.push_back(
          view::reshape(axis_indices(op_, array, size, target_.device()), aligned));
    }
    return places;
  }

 private:
  void add_integers(int axis, const Tensor& array) {
    if (!is_integer(array.dtype())) {
      fail<IndexError>(op_, "indices must be integers or booleans, not {}", array.dtype());
    }
    try {
      common_ = broadcast_shapes(common_, array.shape());
    } catch (const ShapeError&) {
      fail<IndexError>(op_, "indices of shapes {} and {} do not broadcast", common_, array.shape());
    }
    axes_.push_back(axis);
    arrays_.push_back(array);
  }

  /// Returns how many of the target's axes it takes.
  int add_mask(int axis, const Tensor& mask) {
    Shape merged = target_.shape();
    Shape covered;
    for (int i = 0; i < mask.rank(); ++i) {
      covered.push_back(merged[axis]);
      merged.erase(axis);
    }
    if (covered != mask.shape()) {
      fail<IndexError>(op_, "a mask of shape {} does not fit {}", mask.shape(), covered);
    }
    merged.insert(axis, mask.numel());
    const std::optional<Tensor> flat = view::try_reshape(target_, merged);
    if (flat) target_ = *flat;
    const Tensors coordinates = flat ? Tensors{flatnonzero(mask)} : nonzero(mask);
    for (const Tensor& array : coordinates) add_integers(axis++, array);
    mask_count_ = std::max(mask_count_, coordinates[0].numel());
    return static_cast<int>(coordinates.size());
  }

  std::string_view op_;
  Tensor target_;
  Shape axes_;
  Tensors arrays_;
  Shape common_;             // what the arrays broadcast to
  int64_t mask_count_ = -1;  // the most elements that one mask chooses
};

/// NumPy lets values have more axes than their places, if those have size 1.
Operand without_spare_axes(Operand values, const Places& places) {
  Tensor& source = values.tensor;
  while (source.defined() && source.rank() > places.layout.chosen.rank() && source.size(0) == 1) {
    source = squeeze(source, 0);
  }
  return values;
}

}  // namespace

Tensor index(const Tensor& x, const std::vector<Tensor>& indices) {
  const AdvancedIndex key("index", x, indices);
  return read_places(reshape(x, key.target().shape()), key.places());
}

Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Operand& values,
                 bool accumulate) {
  const AdvancedIndex key("index_put", x, indices);
  const Places places = key.places();
  return reshape(
      write_places(reshape(x, key.target().shape()), places, without_spare_axes(values, places),
                   accumulate ? Combine::sum : Combine::replace),
      x.shape());
}

void assign_at(const Tensor& destination, const std::vector<Tensor>& indices, const Operand& values,
               Combine combine) {
  constexpr std::string_view op = "assign_at";
  check_writable(op, destination, values.tensor);
  const AdvancedIndex key(op, destination, indices);
  Places places = key.places();
  const Operand fitted = without_spare_axes(values, places);
  if (combine == Combine::mean) {
    return assign(key.target(), write_places(key.target(), places, fitted, combine));
  }
  Tensor spread = fitted_values(destination, places, fitted);
  if (view::may_overlap(spread, destination)) spread = clone(spread);
  for (Tensor& array : places.indices) {
    if (view::may_overlap(array, destination)) array = clone(array);
  }
  write_places_into(key.target(), places, spread, combine);
  storage_of(destination).mark_changed();
}

}  // namespace weft
