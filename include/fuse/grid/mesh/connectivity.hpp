// What horizontal operators need to know of a grid's elements, in the memory of its device.
#pragma once

#include <memory>

#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>
#include <fuse/grid/grid_data.hpp>
#include <fuse/grid/storage/scalar_array.hpp>
#include <fuse/kernel/column_groups.hpp>
#include <fuse/kernel/connectivity.hpp>

namespace fuse::detail {

class Connectivity {
 public:
  /// Returns the grid's connectivity, which is made at its first use. Throws if the columns are independent,
  /// and names the operator `user` in the message.
  static const Connectivity& of(const GridData& grid, const char* user);

  explicit Connectivity(const GridData& grid);

  /// The weights of the strong or the weak derivative along an edge. They hold the first three terms of each
  /// node, then the next three of each, and so on.
  template <class Real>
  [[nodiscard]] const DerivativeWeights<Real>* derivative(bool weak) const {
    return reinterpret_cast<const DerivativeWeights<Real>*>(derivatives_.data() +
                                                            (weak ? derivatives_.bytes() / 4 : 0));
  }

  /// The weights of the transpose of either.
  template <class Real>
  [[nodiscard]] const DerivativeWeights<Real>* transposed(const DerivativeWeights<Real>* weights) const {
    return weights + derivatives_.bytes() / 2 / sizeof *weights;
  }

  /// The number of nodes along an element's edge.
  int nodes;
  /// A kernel takes the columns either in groups that are elements, or in groups that hold all the copies of
  /// a few nodes.
  ColumnGroups elements;
  ColumnGroups shared_nodes;
  /// The arrays below have one value for each column. This one holds the indices (i, j) of the column's node
  /// in its element, packed by `pair_of`.
  std::shared_ptr<const ScalarArray> node;
  /// These hold pairs too: the column's index among the columns of its element, or among the copies of its
  /// node, and the number of those.
  std::shared_ptr<const ScalarArray> place_in_element;
  std::shared_ptr<const ScalarArray> place_among_copies;
  /// The column's weight in the mean over the copies of its node.
  std::shared_ptr<const ScalarArray> share;
  /// One over the determinant of the frame.
  std::shared_ptr<const ScalarArray> inverse_area;

 private:
  void store_copies(const GridData& grid);

  Buffer order_;
  std::shared_ptr<Border> border_;
  Buffer derivatives_;
};

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/mesh/connectivity.ipp>
#endif
