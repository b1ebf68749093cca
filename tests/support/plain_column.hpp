// Columns on the host, with the geometry and the inputs of the vertical operators' tests.
#pragma once

#include <array>
#include <fuse/grid/columns.hpp>
#include <valarray>
#include <vector>

#include "support/reference_file.hpp"

namespace fuse::testing {

/// The values in one column, from the bottom up.
using Line = std::valarray<double>;

/// Members have the names of the records in the reference files.
struct PlainColumn {
  bool periodic = false;
  int cells = 0;
  int faces = 0;
  Site site;
  Ground ground;
  Line dz_c, J_c, g33_c, a_c, b_c, q_c, rho_c, w_c, u1_c, u2_c;
  Line dz_f, J_f, g33_f, a_f, q_f, w_f, A_f;
  double dt = 0;
  double bc_bottom = 0, bc2_bottom = 0;
  double bc_top = 0, bc2_top = 0;
};

/// Columns that share their reference faces, `dt` and their values at the top.
struct Sample {
  std::vector<double> edges;
  std::vector<PlainColumn> columns;
};

/// Around the sizes of a warp, of a tile and of shared memory, and too few for some stencils.
inline constexpr std::array level_counts = {1, 2, 3, 31, 32, 33, 63, 64, 65, 72, 128, 137, 257, 1025, 4096};

/// A column whose inputs are zero.
PlainColumn plain_column(const std::vector<double>& edges, bool periodic, const Site& site = {},
                         const Ground& ground = {});

/// Uneven cells, over terrain unless periodic, and seeded inputs with plateaus, exact zeros and both signs.
Sample random_sample(int levels, bool periodic);

/// The one column of a `vertical_operators` file. Inputs that the file lacks are 1.
Sample file_sample(const ReferenceFile& file);

}  // namespace fuse::testing
