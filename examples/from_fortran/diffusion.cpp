// One routine of a Fortran model, moved to fuse. The model calls it for one block of columns at a time, from
// the threads of its own OpenMP loop. A block's arrays have the shape (nproma, nlev), and run from the top
// down.
#include <array>
#include <cstdio>
#include <exception>
#include <fuse/fuse.hpp>
#include <map>

namespace {

using namespace fuse;

struct Block {
  int columns;
  int nproma;
  int levels;
  const double* dz;
  const double* diffusivity;
  double* temperature;
};

/// Takes one implicit time step of dT/dt = d/dz (K dT/dz), with closed ends. It is planned for one block, and
/// then serves all blocks of that shape.
class Diffusion {
 public:
  explicit Diffusion(const Block& block)
      : grid_(Columns(block.columns), uniform_levels(block.levels, 0, 1), cpu()),
        order_{.column = 1, .level = block.nproma, .top_down = true},
        dz_(make_view(grid_, centers, block.dz, order_, "dz")),
        diffusivity_(make_view(grid_, faces, block.diffusivity, order_, "K")),
        temperature_(make_view(grid_, centers, block.temperature, order_, "T")),
        dt_(make_parameter(grid_, 0, "dt")),
        step_(prepare_step()) {}

  void run(const Block& block, double dt) const {
    step_.rebind(dz_, block.dz);
    step_.rebind(diffusivity_, block.diffusivity);
    step_.rebind(temperature_, block.temperature);
    dt_.set(dt);
    step_.run();
  }

 private:
  [[nodiscard]] Prepared prepare_step() const {
    const auto layers = with_thickness(dz_);
    const auto T = on_grid(layers, temperature_);
    return prepare(T, diffuse_z(T, on_grid(layers, diffusivity_), on_grid(layers, dt_)));
  }

  Grid<double> grid_;
  Strides order_;
  FieldView<Grid<double>, Centers> dz_;
  FieldView<Grid<double>, Faces> diffusivity_;
  FieldView<Grid<double>, Centers> temperature_;
  Parameter<Grid<double>> dt_;
  Prepared step_;
};

void diffuse(const Block& block, double dt) {
  // Only one thread at a time may run a prepared call, so each has its own. The last block may have fewer
  // columns than the others.
  thread_local std::map<std::array<int, 3>, Diffusion> by_shape;
  by_shape.try_emplace({block.columns, block.nproma, block.levels}, block).first->second.run(block, dt);
}

}  // namespace

/// The routine that Fortran calls. An exception must not reach Fortran, so this returns 0 on success, and
/// prints a message and returns 1 on failure.
extern "C" int diffuse_block(int ncol, int nproma, int nlev, double dt, const double* dz,
                             const double* diffusivity, double* temperature) {
  try {
    diffuse({ncol, nproma, nlev, dz, diffusivity, temperature}, dt);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "diffuse_block: %s\n", error.what());
    return 1;
  }
}
