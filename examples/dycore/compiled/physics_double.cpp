// Compiles the physics in double.
#include "dycore/physics.hpp"

namespace atmosphere {
using Grid = fuse::Grid<double>;
template Process prepare_physics<Grid>(const DryState<Grid>&, const Water<Grid>*, const Hyperviscosity&,
                                       double);
}  // namespace atmosphere
