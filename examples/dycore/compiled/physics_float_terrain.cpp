// Compiles the physics in float, over terrain.
#include "dycore/physics.hpp"

namespace atmosphere {
using Grid = fuse::Grid<float, fuse::Terrain>;
template Process prepare_physics<Grid>(const DryState<Grid>&, const Water<Grid>*, const Hyperviscosity&,
                                       double);
}  // namespace atmosphere
