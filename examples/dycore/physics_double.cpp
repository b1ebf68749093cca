// Compiles the physics in double.
#include "dycore/physics.hpp"

namespace atmosphere {
template Process prepare_physics<double>(const DryState<double>&, const Water<double>*, double);
}  // namespace atmosphere
