// Terrain and a wind in closed form, for the tests of output.
#pragma once

#include <cmath>
#include <fuse/fuse.hpp>
#include <numbers>

namespace fuse::testing {

using Earth = Grid<double, Terrain>;
inline constexpr double degree = std::numbers::pi / 180;

inline double hill(double latitude, double longitude) {
  return 10 * std::cos(latitude * degree) * std::sin(longitude * degree) + 5 * std::sin(latitude * degree);
}

inline Earth hilly_earth(const Columns& sphere, int levels) {
  return {sphere, uniform_levels(levels, 0, 100),
          sphere.ground([](const Site& site) { return hill(site.latitude, site.longitude); }), cpu()};
}

/// The wind of a solid rotation about an axis through the equator. It blows across both poles.
inline Physical12<double> rotation(double latitude, double longitude) {
  return {{-std::sin(latitude * degree) * std::cos(longitude * degree), std::sin(longitude * degree)}};
}

}  // namespace fuse::testing
