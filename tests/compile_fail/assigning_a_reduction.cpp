// Expect: assign reduce
#include <fuse/reduce.hpp>

#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(into(f.rho) = level_mean(f.rho));
#else
  materialize(into(f.rho) = reduce(level_mean(f.rho)));
#endif
}
