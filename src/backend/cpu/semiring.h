// The inner loop of CpuBackend::semiring_matmul.
#pragma once

#include <cstdint>

#include "core/semiring_kernel_args.h"

namespace weft::cpu {

/// A panel's rows are a multiple of this many elements long, which covers four of any vector.
constexpr int64_t panel_unit = 64;

/// One row of a against a panel of b. The pointers hold elements of the kernel's dtype.
struct PanelRow {
  int64_t depth, columns;
  const void* a;       // (depth)
  const void* beside;  // (depth): the weights or the winners
  const void* panel;   // (depth, panel_stride)
  int64_t panel_stride;
  const void* centre;  // (panel_stride)
  void* totals;        // (panel_stride), folded into
  double power;
};

using PanelLoop = void (*)(const PanelRow& row);

/// Throws UnsupportedError for a combination that semiring_kernel_args.h does not list.
PanelLoop panel_loop(const Pairing& pairing, PairingPass pass, DType dtype);

}  // namespace weft::cpu
