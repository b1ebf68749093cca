// Seeded fields, and uneven grids to put them on.
#pragma once

#include <cstdint>
#include <fuse/fuse.hpp>
#include <type_traits>
#include <vector>

namespace fuse::testing {

/// In [-1, 1), and unrelated between any two points or seeds.
inline double noise(const Position& at, int seed) {
  std::uint64_t bits = seed;
  for (const std::int64_t part : {at.column, std::int64_t{at.level}, std::int64_t{at.point}}) {
    bits = (bits + 1) * 0x9e3779b97f4a7c15U + part;
    bits = (bits ^ (bits >> 31)) * 0xbf58476d1ce4e5b9U;
    bits ^= bits >> 29;
  }
  return static_cast<double>(bits >> 11) * 0x1p-52 - 1;
}

/// Within `spread` of `mean`.
template <AnyGrid G, Location L>
auto noisy(const G& grid, L location, int seed, double mean = 0, double spread = 1) {
  return make_field(grid, location).fill([=](const Position& at) { return mean + spread * noise(at, seed); });
}

template <template <class> class Vector, AnyGrid G, Location L>
auto noisy_vectors(const G& grid, L location, int seed) {
  using V = Vector<typename G::Real>;
  return make_field<Vector>(grid, location).fill([=](const Position& at) {
    V vector{};
    for (int axis = 0; axis < V::size; ++axis) vector[axis] = noise(at, seed + 1000 * axis);
    return vector;
  });
}

/// Cells about 1 thick, over sloping ground if the geometry is `Terrain`.
template <class Geometry = Terrain>
Grid<double, Geometry> uneven_grid(const Device& device, int levels, int columns = 6) {
  std::vector<double> edges(levels + 1);
  for (int k = 1; k <= levels; ++k) edges[k] = edges[k - 1] + 1 + 0.5 * noise({.level = k}, 0);
  if constexpr (std::is_same_v<Geometry, Terrain>) {
    std::vector<Ground> ground(columns);
    for (int i = 0; i < columns; ++i) ground[i] = {0.3 * noise({.column = i}, 1), {0.2, 0.1 * i - 0.25}};
    return {Columns(columns), Levels(edges), ground, device};
  } else {
    return {Columns(columns), Levels(edges), device};
  }
}

}  // namespace fuse::testing
