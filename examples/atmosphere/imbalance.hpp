// A loss whose gradient leads toward a state at rest.
#pragma once

#include <fuse/reduce.hpp>

#include "atmosphere/implicit_tendency.hpp"

namespace atmosphere {

/// The sum of the squares of the implicit tendencies, each in a unit that makes it about 1.
template <fuse::State State>
auto imbalance(const State& Y, const Air& air) {
  using namespace fuse;
  const auto [rho, rho_e, uh, u3] = implicit_tendency(Y, air);
  return sum(square(1e2 * rho) + square(1e-3 * rho_e) + to_centers(square(1e-3 * component<3>(u3))));
}

}  // namespace atmosphere
