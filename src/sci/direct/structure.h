// What the places of a matrix's entries say by themselves.
#pragma once

#include "sci/direct/host_csr.h"
#include "weft/sci/sparse_direct.h"

namespace weft::sparse {

struct Analysis::State {
  CsrPlaces places;
  Ordering method;
  std::vector<int> order;
};

/// The columns in their new order.
std::vector<int> column_ordering(const CsrPlaces& places, Ordering method);

}  // namespace weft::sparse
