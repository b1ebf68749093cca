// The Gauss-Lobatto rule, whose points are the nodes along one edge of an element.
#pragma once

#include <vector>

namespace fuse::detail {

struct GaussLobatto {
  std::vector<double> points;  ///< They increase from -1 to 1, and are exactly symmetric.
  std::vector<double> weights;
  /// The slope at point i of the polynomial through the values f is the sum of derivative[i][j] f[j].
  std::vector<std::vector<double>> derivative;
};

GaussLobatto gauss_lobatto(int count);

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/mesh/gauss_lobatto.ipp>
#endif
