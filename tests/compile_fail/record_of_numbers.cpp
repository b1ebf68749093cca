// Expect: write a record of plain numbers as
#include "fields.hpp"

using namespace fuse;

struct Pair {
  double first, second;
};

void use([[maybe_unused]] const Fields<>& f) {
#ifdef MISUSE
  static_cast<void>(make_record<Pair>(0, 1));
#else
  static_cast<void>(make_record<Pair>(f.rho, 1));
#endif
}
