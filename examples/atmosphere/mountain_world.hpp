// A planet with mountains and a restless atmosphere, on which to run the tendency.
#pragma once

#include <cmath>
#include <fuse/fuse.hpp>
#include <numbers>

#include "atmosphere/air.hpp"

namespace atmosphere {

struct Resolution {
  int elements = 30;
  int levels = 63;
};

template <fuse::Precision Real>
fuse::Grid<Real, fuse::Flat> flat_world(const Resolution& resolution, const fuse::Device& device) {
  return {fuse::cubed_sphere({.elements = resolution.elements}),
          fuse::uniform_levels(resolution.levels, 0, 30'000), device};
}

template <fuse::Precision Real>
fuse::Grid<Real, fuse::Terrain> mountain_world(const Resolution& resolution, const fuse::Device& device) {
  const fuse::Columns sphere = fuse::cubed_sphere({.elements = resolution.elements});
  const auto mountains = [](const fuse::Site& site) {
    const double latitude = site.latitude * radians_per_degree;
    return 1500 * (1 + std::sin(6 * site.longitude * radians_per_degree) * std::sin(8 * latitude) *
                           std::cos(latitude));
  };
  return {sphere, fuse::uniform_levels(resolution.levels, 0, 30'000), sphere.ground(mountains), device};
}

/// Makes a state that is near hydrostatic balance at 250 K, with waves in every variable.
template <fuse::AnyGrid Grid>
auto restless_atmosphere(const Grid& grid, const Air& air) {
  using namespace fuse;
  const auto wave = [](const Position& at, double phase) {
    return std::sin(at.z / 900 + 0.11 * at.latitude + 0.07 * at.longitude + phase);
  };
  const auto density = [&](const Position& at) {
    return 1.2 * std::exp(-at.z / 7300) * (1 + 0.01 * wave(at, 0));
  };
  const auto energy = [&](const Position& at) {
    return density(at) * (air.cv * (250 + 20 * wave(at, 1) - air.T_0) - air.R * air.T_0 + air.g * at.z);
  };
  // A covariant component is the wind times a length: half an element's edge for the horizontal components,
  // and a cell's thickness for the vertical one.
  const double half_edge =
      6.371e6 * std::numbers::pi / std::sqrt(static_cast<double>(grid.columns().count()) / 6);
  const double cell = grid.levels().top() / grid.levels().count();
  const auto Y = make_atmosphere(grid);
  Y.rho.fill(density);
  Y.rho_e.fill(energy);
  Y.uh.fill([&](const Position& at) {
    return half_edge * Covariant12<double>{20 * wave(at, 2), 10 * wave(at, 3)};
  });
  Y.u3.fill([&](const Position& at) { return Covariant3<double>{cell * wave(at, 4)}; });
  return Y;
}

}  // namespace atmosphere
