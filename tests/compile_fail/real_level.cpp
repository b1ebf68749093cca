// Expect: the level must be an int
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  at_level(f.rho, 2.7);
#else
  static_cast<void>(at_level(f.rho, 2));
#endif
}
