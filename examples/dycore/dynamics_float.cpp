// Compiles the dynamics in float.
#include "dycore/dynamics.hpp"

namespace atmosphere {
template Process prepare_dynamics<float>(const DryState<float>&, const fuse::CubedSphere&, Stepper, double);
}  // namespace atmosphere
