// An ensemble of driven qubits: each column is one member's density matrix, under a drive of its own
// frequency.
#pragma once

#include <cstdint>
#include <fuse/fuse.hpp>

#include "qubit/operators.hpp"
#include "qubit/sweep.hpp"

namespace qubit {

inline fuse::Grid<double> ensemble_grid(int members, const fuse::Device& device) {
  return {fuse::Columns(members), fuse::uniform_levels(unknowns, 0, 1), device};
}

template <fuse::AnyGrid Grid>
auto frequencies(const Grid& grid, const Sweep& sweep) {
  const std::int64_t members = grid.columns().count();
  return fuse::make_field(grid, fuse::surface, "w").fill([&](const fuse::Position& at) {
    return sweep.frequency(at.column, members);
  });
}

/// The initial state, in which the cavity is empty and the qubit is not excited.
template <fuse::AnyGrid Grid>
auto ground_state(const Grid& grid) {
  return fuse::make_field<fuse::Complex>(grid, fuse::centers, "rho").fill([](const fuse::Position& at) {
    return Number(at.level == 0 ? 1 : 0);
  });
}

/// Gives the tendency of the density matrix, as a function of that matrix and the time.
template <fuse::SharedMatrix Matrix, fuse::Expression Frequency>
auto master_equation(const Matrix& L, const Matrix& Lt, double A, const Frequency& w) {
  return [=](const auto& rho, const auto& t) { return (L + A * sin(w * t) * Lt) * rho; };
}

}  // namespace qubit
