// The Gauss-Lobatto rule, whose points are the nodes along one edge of an element.
#pragma once

#include <vector>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

struct GaussLobatto {
  std::vector<double> points;  ///< They increase from -1 to 1, and are exactly symmetric.
  std::vector<double> weights;
  /// The slope at point i of the polynomial through the values f is the sum of derivative[i][j] f[j].
  std::vector<std::vector<double>> derivative;
};

GaussLobatto gauss_lobatto(int count);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/mesh/gauss_lobatto.ipp>
#endif
