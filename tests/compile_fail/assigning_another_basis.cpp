// Expect: the field holds vectors of another basis or with fewer axes; convert the right side
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(into(f.w) += grad_z(f.rho, zero_gradient));
#else
  materialize(into(f.w) += physical3(grad_z(f.rho, zero_gradient)));
#endif
}
