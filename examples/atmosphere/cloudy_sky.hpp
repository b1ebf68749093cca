// Made-up shortwave optics of a planet with patches of cloud, on which to run the radiation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fuse/fuse.hpp>
#include <vector>

#include "atmosphere/mountain_world.hpp"
#include "atmosphere/two_stream.hpp"

namespace atmosphere {

/// The elements have only 3 x 3 columns, since radiation usually runs on a coarser grid than the dynamics.
template <fuse::Precision Real>
fuse::Grid<Real> sunlit_world(const Resolution& resolution, const fuse::Device& device) {
  return {fuse::cubed_sphere({.elements = resolution.elements, .nodes = 3}),
          fuse::uniform_levels(resolution.levels, 0, 30'000), device};
}

/// Computes the sky's optical properties on the host. The formulas are cheap enough to be evaluated at a
/// hundred million points.
class CloudySky {
 public:
  static constexpr double solar_constant = 1361;

  /// The sun stands over latitude and longitude zero. `everywhere` mirrors it onto the night side.
  enum class Daylight { one_side, everywhere };

  struct Layer {
    double tau, ssa, g;
  };

  CloudySky(const fuse::Columns& columns, const fuse::Levels& levels, int points, Daylight daylight)
      : faces_(levels.faces()) {
    for (std::int64_t index = 0; index < columns.count(); ++index) {
      const double latitude = columns.site(index).latitude * radians_per_degree;
      const double longitude = columns.site(index).longitude * radians_per_degree;
      const double mu0 = std::cos(latitude) * std::cos(longitude);
      const double cloud = std::max(std::sin(5 * longitude + 2 * latitude) * std::sin(6 * latitude), 0.0);
      // On the line between day and night, rounding leaves a cosine that is too small for the scheme.
      const double low_sun = std::abs(mu0) < 1e-6 ? 0 : mu0;
      columns_.push_back({.mu0 = daylight == Daylight::everywhere ? std::max(std::abs(mu0), 0.05) : low_sun,
                          .albedo = 0.08 + 0.6 * std::pow(std::sin(latitude), 8),
                          .cloud_top = 2000 + 8000 * cloud,
                          .cloud_extinction = 4e-3 * cloud});
    }
    for (int k = 0; k < levels.count(); ++k) {
      air_.push_back(std::exp(-faces_[k] / 7700) - std::exp(-faces_[k + 1] / 7700));
    }
    for (int point = 0; point < points; ++point) {
      // The spectrum runs from the ultraviolet to the infrared. Neighbouring spectral points differ widely in
      // their absorption.
      const double place = (point + 0.5) / points;
      const double line = std::fmod(0.618034 * point, 1.0);
      spectrum_.push_back({.flux = solar_constant * (1.5 - place) / points,
                           .scattering = 0.5 * std::exp(-6 * place),
                           .absorption = 1e-3 * std::exp(10 * line * line),
                           .cloud_ssa = 1 - 1e-5 * std::exp(8 * place)});
    }
  }

  [[nodiscard]] int points() const { return static_cast<int>(spectrum_.size()); }
  [[nodiscard]] double mu0(std::int64_t column) const { return columns_[column].mu0; }
  /// The sun's flux at one spectral point. The fluxes of all points add up to the solar constant.
  [[nodiscard]] double flux(int point) const { return spectrum_[point].flux; }
  [[nodiscard]] double albedo_diffuse(std::int64_t column, int point) const {
    return columns_[column].albedo * (1.1 - 0.2 * point / points());
  }
  [[nodiscard]] double albedo_direct(std::int64_t column, int point) const {
    return albedo_diffuse(column, point) * (1.2 - 0.4 * std::abs(mu0(column)));
  }

  [[nodiscard]] Layer layer(std::int64_t column, int point, int level) const {
    const Column& here = columns_[column];
    const SpectralPoint& light = spectrum_[point];
    const double depth = std::min(faces_[level + 1], here.cloud_top) - std::max(faces_[level], cloud_base);
    const double cloud = here.cloud_extinction * std::max(depth, 0.0);
    const double air = air_[level] * (0.8 + 0.4 * noise(column, point, level));
    const double tau = air * (light.scattering + light.absorption) + cloud;
    const double scattering = air * light.scattering + cloud * light.cloud_ssa;
    const double g = 0.85 * cloud * light.cloud_ssa / scattering;
    return {.tau = tau, .ssa = off_resonance(scattering / tau, g, here.mu0), .g = g};
  }

 private:
  static constexpr double cloud_base = 1000;

  struct Column {
    double mu0, albedo, cloud_top, cloud_extinction;
  };
  /// `scattering` and `absorption` are the optical depths of the whole column of air.
  struct SpectralPoint {
    double flux, scattering, absorption, cloud_ssa;
  };

  /// A number from 0 to 1 that looks random, but is a hash of the arguments.
  static double noise(std::int64_t column, int point, int level) {
    constexpr std::uint32_t mixer = 0x9e3779b1;
    std::uint32_t bits = ((static_cast<std::uint32_t>(column) * 1021 + point) * 1031 + level) * mixer;
    bits = (bits ^ (bits >> 15)) * mixer;
    return bits * 0x1p-32;
  }

  /// The two-stream formulas become 0/0 where diffuse light decays as fast as the direct beam. Results near
  /// there are too inaccurate to be compared, so this moves the single-scattering albedo away.
  static double off_resonance(double ssa, double g, double mu0) {
    const double decay_squared = (1 - ssa) * (4 - ssa * (1 + 3 * g));
    return std::abs(1 - decay_squared * mu0 * mu0) < 0.01 ? ssa + 0.02 : ssa;
  }

  std::vector<double> faces_;
  /// Each layer's share of the air.
  std::vector<double> air_;
  std::vector<Column> columns_;
  std::vector<SpectralPoint> spectrum_;
};

template <fuse::AnyGrid Grid>
auto make_optics(const Grid& grid, const fuse::ExtraAxis& spectrum, const CloudySky& sky) {
  const auto field = [&](const char* name, double CloudySky::Layer::* value) {
    return fuse::make_field(grid, fuse::centers, spectrum, name).fill([&](const fuse::Position& at) {
      return sky.layer(at.column, at.point, at.level).*value;
    });
  };
  return Optics{.tau = field("tau", &CloudySky::Layer::tau),
                .ssa = field("ssa", &CloudySky::Layer::ssa),
                .g = field("g", &CloudySky::Layer::g)};
}

template <fuse::AnyGrid Grid>
auto make_sunlight(const Grid& grid, const fuse::ExtraAxis& spectrum, const CloudySky& sky) {
  using fuse::Position;
  const auto spectral = [&](const char* name) {
    return fuse::make_field(grid, fuse::surface, spectrum, name);
  };
  const auto mu0 = fuse::make_field(grid, fuse::surface, "mu0");
  const auto flux = spectral("flux"), direct = spectral("albedo_direct"),
             diffuse = spectral("albedo_diffuse");
  mu0.fill([&](const Position& at) { return sky.mu0(at.column); });
  flux.fill([&](const Position& at) { return sky.flux(at.point); });
  direct.fill([&](const Position& at) { return sky.albedo_direct(at.column, at.point); });
  diffuse.fill([&](const Position& at) { return sky.albedo_diffuse(at.column, at.point); });
  return Sunlight{.mu0 = mu0, .flux = flux, .albedo_direct = direct, .albedo_diffuse = diffuse};
}

template <fuse::AnyGrid Grid>
auto make_fluxes(const Grid& grid) {
  const auto field = [&](const char* name) { return fuse::make_field(grid, fuse::faces, name); };
  return Fluxes{.up = field("up"), .down = field("down"), .direct = field("direct")};
}

}  // namespace atmosphere
