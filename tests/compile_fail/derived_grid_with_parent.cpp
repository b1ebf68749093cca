// Expect: bring each to a derived grid with on_grid
#include "fields.hpp"

using namespace fuse;

void use(const Fields<>& f) {
  const auto grid = with_active_levels(f.rho.grid(), 1, 3);
#ifdef MISUSE
  materialize(f.rho, f.rho * thickness(grid, centers));
#else
  materialize(f.rho, on_grid(grid, f.rho) * thickness(grid, centers));
#endif
}
