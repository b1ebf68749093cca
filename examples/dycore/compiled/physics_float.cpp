// Compiles the physics in float.
#include "dycore/physics.hpp"

namespace atmosphere {
using Grid = fuse::Grid<float>;
template Process prepare_physics<Grid>(const DryState<Grid>&, const Water<Grid>*, const Hyperviscosity&,
                                       double);
}  // namespace atmosphere
