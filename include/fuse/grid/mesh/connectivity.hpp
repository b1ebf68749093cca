// What horizontal operators need of a grid, on its device. It is made when one is first used.
#pragma once

#include <memory>

#include <fuse/device/runtime.hpp>
#include <fuse/grid/grid_data.hpp>
#include <fuse/grid/storage/scalar_array.hpp>
#include <fuse/kernel/column_groups.hpp>
#include <fuse/kernel/connectivity.hpp>

namespace fuse::detail {

class Connectivity {
 public:
  /// Throws if the columns are independent. `user` is the operator that asks.
  static const Connectivity& of(const GridData& grid, const char* user);

  explicit Connectivity(const GridData& grid);

  /// The first terms of each node, then the next terms of each, and so on.
  template <class Real>
  [[nodiscard]] const DerivativeWeights<Real>* derivative(bool weak) const {
    return reinterpret_cast<const DerivativeWeights<Real>*>(derivatives_.data() +
                                                            (weak ? derivatives_.bytes() / 2 : 0));
  }

  int nodes;
  ColumnGroups elements;
  ColumnGroups shared_nodes;
  /// The pair (i, j) of a column.
  std::shared_ptr<const ScalarArray> node;
  /// Pairs of a column's place among its fellows, and their number.
  std::shared_ptr<const ScalarArray> place_in_element;
  std::shared_ptr<const ScalarArray> place_among_copies;
  /// A copy's weight in the mean over its node.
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

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/mesh/connectivity.ipp>
#endif
