// Expect: the right side has an extra axis and the field has none; use axis_sum(x)
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f, const AxisField<Fields<>::Grid, Centers>& bins) {
#ifdef MISUSE
  materialize(f.rho, 2 * bins);
#else
  materialize(f.rho, axis_sum(2 * bins));
#endif
}
