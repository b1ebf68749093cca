// Expect: a statement does nothing until it is passed to materialize
// Flags: -Werror=unused-result
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  into(f.rho) = 2 * f.rho;
#else
  materialize(into(f.rho) = 2 * f.rho);
#endif
}
