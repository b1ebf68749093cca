// Expect: needs a vector but got a scalar; say what its components mean
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.rho, div_z(f.flux));
#else
  materialize(f.rho, div_z(make_vector<Physical3>(f.flux)));
#endif
}
