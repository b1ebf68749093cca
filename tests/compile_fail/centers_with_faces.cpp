// Expect: one operand is on centres and another on faces; move one of them with to_faces
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.rho, 2 * (f.rho + f.flux) * f.rho);
#else
  materialize(f.rho, 2 * (f.rho + to_centers(f.flux)) * f.rho);
#endif
}
