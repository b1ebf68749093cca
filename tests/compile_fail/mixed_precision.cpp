// Expect: these values lie on grids of different precision or geometry
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f, const Fields<float>& single) {
#ifdef MISUSE
  materialize(f.rho, f.rho + single.rho);
#else
  materialize(single.rho, single.rho + 1);
  materialize(f.rho, f.rho + 1);
#endif
}
