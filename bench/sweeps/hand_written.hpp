// The plain ports of `sweep` and `two_sides`, on arrays in which the column is the fastest index.
#pragma once

#include "species.hpp"

namespace bench::sweeps {

inline constexpr int levels = 63;

/// On a CPU the columns come in blocks of this many, and the levels run from the top down, as in a Fortran
/// model. On a GPU all columns form one block, and the levels run upward.
inline constexpr int block_columns = 32;

/// The first input is the temperature in `sweep`, and the matrix's coefficient in `two_sides`. The others
/// are the right sides. `two_sides` uses only two of those, and two outputs.
struct Arrays {
  const double* in[1 + species];
  double* out[species];
  int columns;
};

void sweep_on_cpu(const Arrays& arrays);
void two_sides_on_cpu(const Arrays& arrays);

}  // namespace bench::sweeps
