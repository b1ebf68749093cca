// A user's program, which ends with 0 if the reference tendency is the same fused and unfused.
#include <fuse/fuse.hpp>

#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"

int main() {
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>({.elements = 2, .levels = 12}, fuse::cpu());
  const auto Y = atmosphere::restless_atmosphere(grid, air);
  const fuse::Comparison comparison =
      fuse::compare(fuse::make_like(Y), atmosphere::implicit_tendency(Y, air));
  return comparison.fused.kernels == 1 && comparison.largest_difference() <= 1e-12 ? 0 : 1;
}
