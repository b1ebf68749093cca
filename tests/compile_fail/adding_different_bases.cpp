// Expect: these vectors have different bases; convert one with covariant3(u)
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.rho, div_z(f.u3 + f.w));
#else
  materialize(f.rho, div_z(f.u3 + covariant3(f.w)));
#endif
}
