// Expect: frozen(x)
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  const auto share = [](const auto& rho) { return rho / integrate_z(rho); };
#else
  const auto share = [](const auto& rho) { return rho / integrate_z(frozen(rho)); };
#endif
  materialize(f.rho, band_entry<0>(linearize(share, f.rho).jacobian));
}
