// Tensors made from a rule: evenly spaced values, identities, grids and lists of indices.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/tensor.h"

namespace weft {

struct SpacingOptions {
  bool endpoint = true;  ///< whether `stop` is the last value, or the one after it
  DType dtype = DType::f32;
  Device device = Device::cpu();
};

/// `count` evenly spaced values. An integer dtype rounds them down.
Tensor linspace(double start, double stop, int64_t count, const SpacingOptions& options = {});
/// The same between two tensors, which broadcast, along a new first axis. Differentiable.
Tensor linspace(const Tensor& start, const Tensor& stop, int64_t count, bool endpoint = true);
/// `base` to the powers linspace(start, stop, count).
Tensor logspace(double start, double stop, int64_t count, double base = 10,
                const SpacingOptions& options = {});

/// The identity matrix.
Tensor eye(int64_t size, DType dtype = DType::f32, const Device& device = Device::cpu());
/// Ones on the diagonal that lies `offset` above the main one.
Tensor eye(int64_t rows, int64_t columns, int64_t offset = 0, DType dtype = DType::f32,
           const Device& device = Device::cpu());
/// Ones on and below that diagonal.
Tensor tri(int64_t rows, int64_t columns, int64_t offset = 0, DType dtype = DType::f32,
           const Device& device = Device::cpu());

/// Integer indices (…) as (…, classes). -1 classes means the largest index plus one, which waits
/// for a GPU. An index outside the classes throws IndexError where the host can tell without
/// waiting, and otherwise gives zeros.
Tensor one_hot(const Tensor& indices, int64_t classes = -1, DType dtype = DType::i32);

enum class GridIndexing {
  ij,  ///< result axis i follows vector i
  xy,  ///< the first two axes are swapped
};

/// Each vector broadcast over the grid of them all, as views. `sparse` keeps the other axes at 1.
std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, GridIndexing indexing,
                             bool sparse = false);

/// (2, count) i32: the rows and columns of the entries that triu or tril keeps, row by row.
Tensor triu_indices(int64_t rows, int64_t columns, int64_t offset = 0,
                    const Device& device = Device::cpu());
Tensor tril_indices(int64_t rows, int64_t columns, int64_t offset = 0,
                    const Device& device = Device::cpu());

}  // namespace weft
