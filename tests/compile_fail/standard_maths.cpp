// Expect: write fuse::exp(x) for std::exp(x)
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  static_cast<void>(std::exp(f.rho));
#else
  static_cast<void>(fuse::exp(f.rho));
#endif
}
