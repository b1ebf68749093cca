// Expect: diffuse_z takes real scalars and vectors, and cannot itself be differentiated
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  static_cast<void>(linearize([&](const auto& x) { return x * diffuse_z(x, f.flux, 60); }, f.rho));
#else
  static_cast<void>(linearize([&](const auto& x) { return x * diffuse_z(frozen(x), f.flux, 60); }, f.rho));
#endif
}
