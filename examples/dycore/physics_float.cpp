// Compiles the physics in float.
#include "dycore/physics.hpp"

namespace atmosphere {
template Process prepare_physics<float>(const DryState<float>&, const Water<float>*, double);
}  // namespace atmosphere
