// Points the hand-written tendency at the scalar arrays of a scene and of its grid.
#pragma once

#include <concepts>
#include <numbers>
#include <stdexcept>

#include "../harness/scene.hpp"
#include "atmosphere/air.hpp"
#include "hand_written_arrays.hpp"

namespace bench::hand_written {

/// Lists the arrays of a per-point grid that the tendency reads, in the order of `Array`.
inline ScalarArrays point_geometry(const GridData& grid) {
  using fuse::detail::Term;
  const auto center = [&](Term term) { return grid.term(fuse::detail::Place::centers, term); };
  const auto face = [&](Term term) { return grid.term(fuse::detail::Place::faces, term); };
  return {center(Term::height), face(Term::height), center(Term::jacobian), face(Term::jacobian),
          center(Term::g11),    center(Term::g12),  center(Term::g22),      center(Term::g13),
          center(Term::g23),    face(Term::g33)};
}

/// Lists the factors of a terrain grid, in the order of `ColumnFactor` and then `LevelFactor`.
inline ScalarArrays geometry_factors(const GridData& grid) {
  using fuse::detail::Term;
  const auto column = [&](Term term) { return grid.term(fuse::detail::Place::surface, term); };
  const auto center = [&](Term term) { return grid.term(fuse::detail::Place::centers, term); };
  const auto face = [&](Term term) { return grid.term(fuse::detail::Place::faces, term); };
  return {column(Term::height),    column(Term::jacobian),  column(Term::g11),     column(Term::g12),
          column(Term::g22),       column(Term::g13),       column(Term::g23),     column(Term::g33),
          column(Term::g33_slope), center(Term::height),    face(Term::height),    center(Term::decay),
          face(Term::decay),       center(Term::thickness), face(Term::thickness), center(Term::g13),
          face(Term::g33),         face(Term::g33_slope)};
}

/// Returns pointers into the scene's arrays. `factors` is empty if the geometry is among the scene's inputs.
template <std::floating_point Real>
Arrays<Real> pointers_into(const Scene& scene, const ScalarArrays& factors, const atmosphere::Air& air) {
  const auto data = [](const auto& array) {
    if (array->rows > 1 &&
        (array->rows < levels || array->column_bytes != pitch * static_cast<int>(sizeof(Real)))) {
      throw std::invalid_argument("the hand-written tendency needs 63 levels in columns of 64 values");
    }
    return reinterpret_cast<Real*>(array->buffer.data());
  };
  Arrays<Real> arrays{};
  arrays.columns = static_cast<int>(scene.grid->columns.count());
  for (int f = 0; f < std::ssize(scene.inputs); ++f) arrays.in[f] = data(scene.inputs[f]);
  for (int f = 0; f < state_count; ++f) arrays.out[f] = data(scene.outputs[f]);
  if (!factors.empty()) {
    for (int f = 0; f < column_factor_count; ++f) arrays.column[f] = data(factors[f]);
    for (int f = 0; f < level_factor_count; ++f) arrays.level[f] = data(factors[column_factor_count + f]);
  }
  arrays.g = air.g;
  arrays.R = air.R;
  arrays.T_0 = air.T_0;
  arrays.inverse_cv = 1 / air.cv;
  arrays.sponge_bottom = air.sponge_bottom;
  arrays.sponge_rate = air.sponge_rate;
  arrays.quarter_wave = std::numbers::pi / 2 / (scene.grid->levels.top() - air.sponge_bottom);
  return arrays;
}

}  // namespace bench::hand_written
