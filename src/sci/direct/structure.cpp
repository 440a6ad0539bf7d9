#include "sci/direct/structure.h"

#include <algorithm>
#include <iterator>

#include "sci/eigen/sparse_factors.h"

namespace weft::sparse {
namespace {

// The places of a + aᵀ + 1.
CsrPlaces undirected_graph(const CsrPlaces& a) {
  const CsrPlaces mirrored = a.transposed_places();
  CsrPlaces graph{a.columns};
  for (int i = 0; i < a.rows(); ++i) {
    std::vector<int>& all = graph.indices;
    std::ranges::set_union(a.row(i), mirrored.row(i), std::back_inserter(all));
    const auto place = std::lower_bound(all.begin() + graph.starts.back(), all.end(), i);
    if (place == all.end() || *place != i) all.insert(place, i);
    graph.end_row();
  }
  return graph;
}

std::vector<int> reverse_cuthill_mckee(const CsrPlaces& graph) {
  const auto by_degree = [&](int i, int j) {
    return std::pair(graph.row(i).size(), i) < std::pair(graph.row(j).size(), j);
  };
  std::vector<int> order, depths(graph.rows(), -1);
  // Appends the root's component breadth first, with each node's neighbours by rising degree.
  const auto search = [&](int root) {
    depths[root] = 0;
    order.push_back(root);
    for (size_t next = order.size() - 1; next < order.size(); ++next) {
      const int node = order[next];
      const auto known = std::ssize(order);
      for (const int neighbour : graph.row(node)) {
        if (depths[neighbour] >= 0) continue;
        depths[neighbour] = depths[node] + 1;
        order.push_back(neighbour);
      }
      std::sort(order.begin() + known, order.end(), by_degree);
    }
    return depths[order.back()];
  };
  for (int seed = 0; seed < graph.rows(); ++seed) {
    if (depths[seed] >= 0) continue;
    const size_t first = order.size();
    // A root at the far end of the component gives many levels, and so narrow ones.
    for (int previous = -1, depth = search(seed); depth > previous;) {
      int root = order.back();
      for (; order.size() > first; order.pop_back()) {
        const int node = order.back();
        if (std::exchange(depths[node], -1) == depth && by_degree(node, root)) root = node;
      }
      previous = std::exchange(depth, search(root));
    }
  }
  std::ranges::reverse(order);
  return order;
}

// Hopcroft and Karp's method: each round follows many augmenting paths, layer by layer.
class RowMatching {
 public:
  explicit RowMatching(const CsrPlaces& a) : a_(a), columns_(a.rows(), -1), rows_(a.columns, -1) {
    while (find_layers()) {
      next_entry_ = a.starts;
      for (int row = 0; row < a.rows(); ++row) {
        if (columns_[row] < 0) augment_from(row);
      }
    }
  }

  const std::vector<int>& columns() const { return columns_; }
  int64_t size() const { return std::ssize(columns_) - std::ranges::count(columns_, -1); }

 private:
  // Numbers the rows by their distance from a free one. Returns whether a free column is in reach.
  bool find_layers() {
    layers_.assign(a_.rows(), -1);
    std::vector<int> queue;
    for (int row = 0; row < a_.rows(); ++row) {
      if (columns_[row] >= 0) continue;
      layers_[row] = 0;
      queue.push_back(row);
    }
    bool is_reached = false;
    for (size_t next = 0; next < queue.size(); ++next) {
      for (const int column : a_.row(queue[next])) {
        const int owner = rows_[column];
        is_reached = is_reached || owner < 0;
        if (owner < 0 || layers_[owner] >= 0) continue;
        layers_[owner] = layers_[queue[next]] + 1;
        queue.push_back(owner);
      }
    }
    return is_reached;
  }

  // Depth first, without recursion, as a path may pass through every row.
  void augment_from(int start) {
    path_.assign(1, start);
    while (!path_.empty()) {
      const int row = path_.back();
      if (next_entry_[row] == a_.starts[row + 1]) {
        path_.pop_back();
        continue;
      }
      const int owner = rows_[a_.indices[next_entry_[row]++]];
      if (owner < 0) break;
      if (layers_[owner] == layers_[row] + 1) path_.push_back(owner);
    }
    for (const int row : path_) {
      columns_[row] = a_.indices[next_entry_[row] - 1];
      rows_[columns_[row]] = row;
    }
  }

  const CsrPlaces& a_;
  std::vector<int> columns_, rows_;  // each row's partner, and each column's
  std::vector<int> layers_, next_entry_, path_;
};

}  // namespace

std::vector<int> column_ordering(const CsrPlaces& places, Ordering method) {
  const bool is_symmetric = method == Ordering::amd || method == Ordering::rcm;
  if (is_symmetric && places.rows() != places.columns) {
    fail<ShapeError>("ordering", "amd and rcm take a square matrix, but the shape is ({}, {})",
                     places.rows(), places.columns);
  }
  if (method == Ordering::natural || places.indices.empty()) return natural_order(places.columns);
  if (method == Ordering::colamd) return eigen::column_minimum_degree(places);
  const CsrPlaces graph = undirected_graph(places);
  return method == Ordering::amd ? eigen::minimum_degree(graph) : reverse_cuthill_mckee(graph);
}

Tensor ordering(const Matrix& a, Ordering method) {
  return index_vector(column_ordering(read_places(a), method), a.device());
}

Tensor maximum_matching(const Matrix& a) {
  return index_vector(RowMatching(read_places(a)).columns(), a.device());
}

int64_t structural_rank(const Matrix& a) { return RowMatching(read_places(a)).size(); }

Analysis::Analysis(const Matrix& a, Ordering method) {
  check_square_matrix("analyse", a);
  State state{read_places(a), method};
  if (const int64_t rank = RowMatching(state.places).size(); rank < a.rows()) {
    fail<LinAlgError>("analyse", "the matrix is singular: its structural rank is {} of {}", rank,
                      a.rows());
  }
  state.order = column_ordering(state.places, method);
  state_ = std::make_shared<State>(std::move(state));
}

Tensor Analysis::permutation() const { return index_vector(state_->order); }

}  // namespace weft::sparse
