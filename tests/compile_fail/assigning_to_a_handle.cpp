// Expect: write materialize(into(field) = x)
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  f.rho = 2 * f.rho;
#else
  materialize(into(f.rho) = 2 * f.rho);
#endif
}
