// The grids on which derivatives are tested.
#pragma once

#include "support/derivative_checks.hpp"
#include "support/devices.hpp"

namespace fuse::testing {

template <class Real = double, class Geometry = Flat, class Order = LevelsFastest>
Grid<Real, Geometry, Order> stretched_grid(const Device& device, int levels = 13, int columns = 5) {
  std::vector<double> faces{0};
  for (int k = 0; k < levels; ++k) faces.push_back(faces.back() + 0.5 + 0.1 * k);
  return {Columns(columns), Levels(faces), device};
}

template <class V = void, class G, class L>
auto seeded_field(const G& grid, L location, const char* name, double low = 1, double high = 2) {
  return scattered(make_field<V>(grid, location, name), low, high, name[0] + 3 * name[1]);
}

/// Columns with all, some, one and none of their levels.
template <class G>
auto partly_active(const G& grid) {
  const int top = grid.levels().count() - 1;
  const auto first = make_field<int>(grid, surface, "first").fill([&](const Position& p) {
    return std::array{0, 2, 5, 4, 0}[p.column % 5];
  });
  const auto last = make_field<int>(grid, surface, "last").fill([&](const Position& p) {
    return std::array{top, top - 3, 5, 3, 2}[p.column % 5];
  });
  return with_active_levels(grid, first, last);
}

}  // namespace fuse::testing
