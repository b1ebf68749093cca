// Expect: to_faces takes set_value(b), set_gradient(b) or extrapolate
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.flux, to_faces(f.rho, set_divergence(0)));
#else
  materialize(f.flux, to_faces(f.rho, set_value(0)));
#endif
}
