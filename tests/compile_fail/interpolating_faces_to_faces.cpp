// Expect: needs a value on centres but got one on faces
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.flux, to_faces(f.flux, extrapolate));
#else
  materialize(f.flux, to_faces(f.rho, extrapolate));
#endif
}
