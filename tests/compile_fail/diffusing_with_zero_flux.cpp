// Expect: to close an end give it no condition, and to hold it at zero write set_value(0)
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.rho, diffuse_z(f.rho, f.flux, 60, zero_flux));
#else
  materialize(f.rho, diffuse_z(f.rho, f.flux, 60));
#endif
}
