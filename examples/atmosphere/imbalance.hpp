// The terms of a loss whose gradient leads toward a state at rest.
#pragma once

#include <fuse/fuse.hpp>

namespace atmosphere {

/// The squares of the implicit tendencies in each cell, each in a unit that makes it about 1.
template <class Tendency>
auto imbalance(const Tendency& Yt) {
  using namespace fuse;
  return square(1e2 * Yt.rho) + square(1e-3 * Yt.rho_e) + to_centers(square(1e-3 * component<3>(Yt.u3)));
}

}  // namespace atmosphere
