// Compiles the dynamics in double.
#include "dycore/dynamics.hpp"

namespace atmosphere {
template Process prepare_dynamics<double>(const DryState<double>&, const fuse::CubedSphere&, Stepper, double);
}  // namespace atmosphere
