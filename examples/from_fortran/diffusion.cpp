// One routine of a Fortran model, moved to fuse. The model keeps its own arrays, which have the shape (ncol,
// nlev) and run from the top down.
#include <cstdio>
#include <exception>
#include <fuse/fuse.hpp>

namespace {

using namespace fuse;

/// Takes one implicit time step of dT/dt = d/dz (K dT/dz), with closed ends.
void diffuse(int columns, int levels, double dt, const double* dz, const double* diffusivity,
             double* temperature) {
  const Grid<double> grid(Columns(columns), uniform_levels(levels, 0, 1), cpu());
  const Strides order{.column = 1, .level = columns, .top_down = true};
  const auto layers = with_thickness(make_view(grid, centers, dz, order, "dz"));
  const auto K = make_view(layers, faces, diffusivity, order, "K");
  const auto T = make_view(layers, centers, temperature, order, "T");

  materialize(T, diffuse_z(T, K, dt));
  synchronize(grid);
}

}  // namespace

/// The routine that Fortran calls. An exception must not reach Fortran, so this returns 0 on success, and
/// prints a message and returns 1 on failure.
extern "C" int diffuse_columns(int ncol, int nlev, double dt, const double* dz, const double* diffusivity,
                               double* temperature) {
  try {
    diffuse(ncol, nlev, dt, dz, diffusivity, temperature);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "diffuse_columns: %s\n", error.what());
    return 1;
  }
}
