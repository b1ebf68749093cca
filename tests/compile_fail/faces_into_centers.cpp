// Expect: needs a value on centres but got one on faces; move it with to_centers(x)
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.rho, f.flux + 1);
#else
  materialize(f.rho, to_centers(f.flux + 1));
#endif
}
