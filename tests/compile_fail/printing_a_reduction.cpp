// Expect: print reduce
#include <iostream>

#include <fuse/reduce.hpp>

#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
#ifdef MISUSE
  std::cout << level_mean(f.rho);
#else
  std::cout << reduce(level_mean(f.rho));
#endif
}
