// Varying operands and boundary conditions for operators whose matrices are derived.
#pragma once

#include <fuse/fuse.hpp>

#include "implicit/seeded.hpp"

namespace fuse::testing {

template <AnyGrid G>
struct OperatorInputs {
  G grid;
  /// Of both signs.
  Field<G, Centers> a_c = noisy(grid, centers, 1), b_c = noisy(grid, centers, 2);
  Field<G, Faces> a_f = noisy(grid, faces, 3);
  /// Positive.
  Field<G, Centers> q_c = noisy(grid, centers, 4, 2);
  Field<G, Faces> q_f = noisy(grid, faces, 5, 2);
  Field<G, Centers, Physical3<double>> w_c = noisy_vectors<Physical3>(grid, centers, 6);
  Field<G, Faces, Physical3<double>> w_f = noisy_vectors<Physical3>(grid, faces, 7);
  Field<G, Faces, Contravariant3<double>> A_f = noisy_vectors<Contravariant3>(grid, faces, 8);
  Field<G, Surface> b = noisy(grid, surface, 9);
};

}  // namespace fuse::testing
