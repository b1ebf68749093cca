// The tendency on views of arrays in Fortran's order, in which the column is the fastest index. The geometry
// is stored in that order too.
#pragma once

#include <fuse/fuse.hpp>
#include <memory>

#include "cases.hpp"

namespace bench {

/// Copies `field` to a new `(ncol, nlev)` array, and returns a view that keeps the array alive.
template <StoredField F>
auto in_fortran_order(const F& field) {
  const auto grid = field.grid();
  const std::int64_t columns = grid.columns().count(), size = field.size();
  const auto memory = std::make_shared<fuse::detail::Buffer>(Access::inside(grid)->runtime(),
                                                             size * sizeof(typename F::Value));
  const auto view = fuse::make_view<typename F::Value>(
      grid, typename F::Location{}, reinterpret_cast<double*>(memory->data()),
      {.column = 1, .level = columns, .component = size}, field.name());
  for (const auto& array : Access::inside(view)->arrays) const_cast<ScalarArray&>(*array).owner = memory;
  fuse::materialize(view, field);
  return view;
}

/// Replaces the grid's geometry at `L` with views in Fortran's order. No public call can do that, but a
/// kernel reads the geometry as it reads any other array.
template <fuse::LevelLocation L, fuse::AnyGrid Grid>
void transpose_geometry(const Grid& grid) {
  using namespace fuse::detail;
  for (int term = 0; term < GridStore::term_count; ++term) {
    auto& array = const_cast<GridData&>(*Access::inside(grid)).term(L::place, static_cast<Term>(term));
    if (!array) continue;
    array = arrays_of(in_fortran_order(field_of<fuse::Field<Grid, L>>(Access::inside(grid), array)))[0];
  }
}

inline Scene fortran_order_scene(const fuse::Device& device) {
  const auto factored = atmosphere::mountain_world<double>(full_size, device);
  const fuse::Grid<double, fuse::PerPoint> grid(factored);
  const auto own = atmosphere::restless_atmosphere(grid, air);
  const auto results = fuse::make_like(own, "_tendency");
  Scene scene = scene_of(grid, arrays_of(own.rho, own.uh, own.rho_e, own.u3),
                         arrays_of(results.rho, results.uh, results.rho_e, results.u3));
  scene.expected = expected_tendency(*Access::inside(factored), scene.inputs, air);
  const auto turned = [](const auto& field) { return in_fortran_order(field); };
  const auto Y = fuse::map_state(own, turned), Yt = fuse::map_state(results, turned);
  transpose_geometry<fuse::Centers>(grid);
  transpose_geometry<fuse::Faces>(grid);
  set_work(scene, Yt, [Y] { return atmosphere::implicit_tendency(Y, air); });
  scene.start = [=] { fuse::materialize(Yt, results); };
  scene.collect = [=] { fuse::materialize(results, Yt); };
  return scene;
}

}  // namespace bench
