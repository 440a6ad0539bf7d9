// The places of a sparse matrix's entries, and what has been worked out about them.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "weft/sci/sparse.h"

namespace weft::sparse {

/// Entries grouped by their coordinate on one axis, as the rows of CSR are.
struct Grouping {
  Tensor starts;  ///< where each group starts, and then the number of entries
  Tensor others;  ///< each entry's coordinate on the other axis
  Tensor order;   ///< where each entry is stored; undefined if they are stored in this order
};

/// A walk through a grouping takes one step for each entry and one to end each row. A tile is a
/// fixed number of steps, so tiles are equal work however the entries are spread.
struct Tiles {
  int64_t steps = 0;
  Tensor first_rows;  ///< the row that each tile starts in, and then the number of rows
  Tensor opened;      ///< the first tile that may hold entries of that row
  std::vector<int32_t> first_rows_on_host;

  int64_t count() const { return first_rows.numel() - 1; }
};

/// Its axes are 0 and 1, and either may be a matrix's rows, so a transpose shares it. Every index
/// in it is in range. Safe to use from several threads.
class Pattern {
 public:
  struct Parts {
    Shape sizes;
    /// Each entry's coordinates. The first may be left out if `starts` is given.
    std::array<Tensor, 2> coordinates;
    Tensor starts;  ///< given if entries are stored grouped along axis 0
    /// Whether they are known to be in order, by axis 0 first, with no duplicates.
    bool canonical = false;
  };

  explicit Pattern(Parts parts);

  int64_t size(int axis) const { return sizes_[axis]; }
  int64_t entries() const { return entries_; }
  bool is_compressed() const { return compressed_; }

  Tensor coordinates(int axis) const;
  /// Whether entries are in order, by this axis first, with no duplicates.
  bool is_canonical(int axis) const;
  /// Entries keep their order within a group.
  const Grouping& grouping(int axis) const;
  const Tiles& tiles(int axis, int64_t steps) const;

 private:
  Shape sizes_;
  int64_t entries_;
  bool compressed_;
  mutable std::recursive_mutex mutex_;
  mutable std::array<Tensor, 2> coordinates_;
  mutable std::array<std::optional<bool>, 2> canonical_;
  mutable std::array<std::optional<Grouping>, 2> groupings_;
  mutable std::map<std::pair<int, int64_t>, Tiles> tiles_;
};

using SharedPattern = std::shared_ptr<const Pattern>;

inline SharedPattern make_pattern(Pattern::Parts parts) {
  return std::make_shared<const Pattern>(std::move(parts));
}

/// Where each number from 0 to `size` would start among sorted coordinates.
Tensor group_starts(const Tensor& sorted, int64_t size);

/// Throws unless the shape is a matrix's, and a matrix with this many entries fits i32 indices.
void check_sparse_shape(std::string_view op, const Shape& shape, int64_t entries = 0);

}  // namespace weft::sparse
