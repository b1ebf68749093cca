// Expect: the columns of this matrix are not where its operand is
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
  const auto matrix = band_matrix<0>(faces, f.rho, f.rho);
#ifdef MISUSE
  materialize(f.rho, matrix * f.rho);
#else
  materialize(f.rho, matrix * f.flux);
#endif
}
