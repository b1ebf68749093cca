// Expect: this_offset_is_outside_the_stencils_window
#include "fields.hpp"

using namespace fuse;

struct Upper {
  template <class X>
  FUSE_HD auto operator()(const X& x) const {
    return x[1];
  }
};

void use(const Fields<>& f) {
#ifdef MISUSE
  materialize(f.rho, stencil(centers, Upper{}, window<0, 0>(f.flux)));
#else
  materialize(f.rho, stencil(centers, Upper{}, window<0, 1>(f.flux)));
#endif
}
