// Expect: no value at an end of the column; give its stencil a boundary condition
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.flux, to_faces(f.rho, bottom(extrapolate)));
#else
  materialize(f.flux, to_faces(f.rho, extrapolate));
#endif
}
