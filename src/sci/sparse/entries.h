// A matrix as a plain list of entries: what conversions and arithmetic work on.
#pragma once

#include "sci/sparse/pattern.h"

namespace weft::sparse {

/// Entries, seen from a format. The major axis is the columns for CSC, and else the rows.
struct EntryList {
  Format format;
  Shape sizes;  ///< of the major and the minor axis
  Tensor major, minor, values;

  static EntryList of(const Matrix& a, Format format);

  /// Those at some i32 places of the list.
  EntryList at(const Tensor& places) const;
  EntryList followed_by(const EntryList& other) const;
  /// Stably, by the major and then the minor coordinate.
  EntryList sorted() const;
  /// For each entry but the first, whether it stands where the one before it does.
  Tensor repeats() const;
  /// Sorted, with duplicates added up.
  EntryList summed() const;

  /// Unless the format is COO, the major coordinates must be in order.
  Matrix matrix(bool canonical) const;
};

}  // namespace weft::sparse
