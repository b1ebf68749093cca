// Expect: result is not in the precision of the grid; write its numbers as T(0.5)
#include "fields.hpp"

using namespace fuse;

template <class Literal>
struct Half {
  FUSE_HD auto operator()(float x) const { return Literal(0.5) * x; }
};

void use(const Fields<float>& f) {
#ifdef MISUSE
  materialize(f.rho, pointwise(Half<double>{})(f.rho));
#else
  materialize(f.rho, pointwise(Half<float>{})(f.rho));
#endif
}
