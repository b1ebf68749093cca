// Expect: fuse::matrix_of: the function is not linear
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  const auto function = [&](const auto& x) { return where(x > 0, f.rho, 0); };
#else
  const auto function = [&](const auto& x) { return where(f.rho > 0, x, 0); };
#endif
  materialize(f.rho, matrix_of(function, f.rho.grid(), centers) * f.rho);
}
