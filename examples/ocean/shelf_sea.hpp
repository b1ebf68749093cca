// A section from the shore out to sea, stratified and under a varied wind, on which to run the mixing.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fuse/fuse.hpp>
#include <limits>

#include "ocean/seawater.hpp"
#include "ocean/vertical_mixing.hpp"

namespace ocean {

inline constexpr double deepest_floor = 200;

template <fuse::Precision Real>
struct ShelfSea {
  using Cells = fuse::Field<fuse::Grid<Real>, fuse::Centers>;
  using Map = fuse::Field<fuse::Grid<Real>, fuse::Surface>;
  Water<Cells, Cells> water;
  Flow<fuse::Field<fuse::Grid<Real>, fuse::Surface, int>, Cells, Cells> flow;
  Forcing<Map, Map, Map> forcing;
};

/// Each column has one more wet cell than the column before, from none to all, and then the shore comes
/// again. The fields with levels hold NaN wherever there is no water.
template <fuse::Precision Real>
ShelfSea<Real> shelf_sea(std::int64_t columns, int levels, const fuse::Device& device) {
  using namespace fuse;
  const Grid<Real> grid(Columns(columns), uniform_levels(levels, -deepest_floor, 0), device);
  const auto floor = [&](const Position& at) { return levels - static_cast<int>(at.column % (levels + 1)); };
  const auto wave = [](const Position& at, double number) { return std::sin(number * at.column); };
  const auto cells = [&](const char* name, const auto& value) {
    return make_field(grid, centers, name).fill([&](const Position& at) {
      return at.level >= floor(at) ? value(at) : std::numeric_limits<double>::quiet_NaN();
    });
  };
  const auto map = [&](const char* name, double mean, double amplitude, double number) {
    return make_field(grid, surface, name).fill([&](const Position& at) {
      return mean + amplitude * wave(at, number);
    });
  };
  // The cells are thinner toward the surface, and swell with the tide.
  const auto dz = [&](const Position& at) {
    return (deepest_floor / 2 - at.z) / levels * (1 + 0.02 * wave(at, 0.3));
  };
  // The share of the surface's warmth and freshness that is left, from 1 in a mixed layer to 0 in the deep.
  const auto upper = [&](const Position& at) {
    return std::min(std::exp((at.z + 35 + 25 * wave(at, 0.2)) / 80), 1.0);
  };
  const auto u = [&](const Position& at) { return (0.4 + 0.3 * wave(at, 0.7)) * std::exp(at.z / 30); };
  return {.water = {.T = cells("T", [&](const Position& at) { return 8 + 10 * upper(at); }),
                    .S = cells("S", [&](const Position& at) { return 35 - 0.5 * upper(at); })},
          .flow = {.floor = make_field<int>(grid, surface, "floor").fill(floor),
                   .dz = cells("dz", dz),
                   .u = cells("u", u)},
          .forcing = {.F_heat = map("F_heat", 6e-5, 1e-4, 1.1),
                      .F_salt = map("F_salt", 0, 3e-6, 1.7),
                      .u_star = map("u_star", 0.012, 0.01, 0.7)}};
}

}  // namespace ocean
