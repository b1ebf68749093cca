// Expect: no value at an end of the column; give its stencil a boundary condition
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  const auto heating = materialize(div_z(lazy(grad_z(f.rho))));
#else
  const auto heating = materialize(div_z(lazy(grad_z(f.rho)), zero_flux));
#endif
}
