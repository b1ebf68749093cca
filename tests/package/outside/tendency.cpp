// A user's program, which ends with 0 if its results are right.
#include <cmath>
#include <fuse/fuse.hpp>

// The example leaves out the template arguments of its structs, which clang can deduce only from version 17.
#if !defined(__clang__) || __clang_major__ >= 17
#define WITH_EXAMPLE
#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"
#endif

namespace {

bool decays_exponentially() {
  using namespace fuse;
  const Grid<double> grid(Columns(2), uniform_levels(4, 0, 1), cpu());
  const auto y = make_field(grid, centers, "y");
  materialize(into(y) = 1);
  // Diffusion between closed ends leaves a uniform value alone.
  const auto tendency = [](const auto& x) { return div_z(grad_z(x, zero_gradient)) - x; };
  materialize(dormand_prince(y, tendency, 0, 1, {.tolerance = {1e-9, 1e-9}}));
  return std::abs(y.to_host()[0] - std::exp(-1.0)) < 1e-8;
}

}  // namespace

int main() {
#ifdef WITH_EXAMPLE
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>({.elements = 2, .levels = 12}, fuse::cpu());
  const auto Y = atmosphere::restless_atmosphere(grid, air);
  const fuse::Comparison comparison =
      fuse::compare(fuse::make_like(Y), atmosphere::implicit_tendency(Y, air));
  if (comparison.fused.kernels != 1 || comparison.largest_difference() > 1e-12) return 1;
#endif
  return decays_exponentially() ? 0 : 1;
}
