// A planet with patches of clear air, cloud and rain, on which to run the microphysics.
#pragma once

#include <algorithm>
#include <cmath>
#include <fuse/fuse.hpp>

#include "atmosphere/kessler.hpp"
#include "atmosphere/mountain_world.hpp"

namespace atmosphere {

/// With 63 levels, a time step of this many seconds takes one substep in a column without rain, and six in
/// the heaviest rain.
inline constexpr double rain_step = 180;

template <fuse::Precision Real>
fuse::Grid<Real> rainy_world(const Resolution& resolution, const fuse::Device& device) {
  return {fuse::cubed_sphere({.elements = resolution.elements}),
          fuse::uniform_levels(resolution.levels, 0, 20'000), device};
}

template <fuse::AnyGrid Grid>
struct RainyColumns {
  using Field = fuse::Field<Grid, fuse::Centers>;
  Field rho;
  Field exner;
  Moisture<Field, Field, Field, Field> Y;
};

/// The air at one point. Half of the columns are clear, a quarter only cloudy, and a quarter raining.
class Weather {
 public:
  explicit Weather(const fuse::Position& at) : z_(at.z) {
    const double latitude = at.latitude * radians_per_degree;
    storm_ = std::sin(5 * at.longitude * radians_per_degree + 2 * latitude) * std::sin(6 * latitude);
  }

  [[nodiscard]] double rho() const { return 100 * hectopascals() / (287 * temperature()); }
  [[nodiscard]] double exner() const { return std::pow(hectopascals() / 1000, 0.2875); }
  [[nodiscard]] double theta() const { return temperature() / exner(); }

  /// The vapour is just above saturation in cloud. Elsewhere it is below saturation, so that rain evaporates
  /// on its way down.
  [[nodiscard]] double qv() const {
    const double T = temperature();
    const double saturation = 3.8 / hectopascals() * std::exp(17.27 * (T - 273) / (T - 36));
    return saturation * (qc() > 0 ? 1.005 : (0.7 + 0.2 * storm_) * std::exp(-z_ / 15'000));
  }
  [[nodiscard]] double qc() const { return storm_ > 0 ? 2.5e-3 * storm_ * arch(1200, cloud_top()) : 0; }
  [[nodiscard]] double qr() const {
    const double strength = std::max(storm_ - 0.4, 0.0) / 0.6;
    return 5e-3 * std::pow(strength, 3) * arch(-3000, 0.8 * cloud_top());
  }

 private:
  [[nodiscard]] double temperature() const { return std::max(300 - 0.0065 * z_, 210.0); }
  [[nodiscard]] double hectopascals() const { return 1000 * std::exp(-z_ / 7700); }
  [[nodiscard]] double cloud_top() const { return 3000 + 8000 * std::max(storm_, 0.0); }

  /// A parabola that is 1 halfway between the two heights, and 0 outside them.
  [[nodiscard]] double arch(double bottom, double top) const {
    return std::max(4 * (z_ - bottom) * (top - z_) / ((top - bottom) * (top - bottom)), 0.0);
  }

  double z_;
  /// The storm's strength, from -1 in the driest air to 1 in the heaviest rain.
  double storm_;
};

template <fuse::AnyGrid Grid>
RainyColumns<Grid> rainy_columns(const Grid& grid) {
  const auto field = [&](const char* name, double (Weather::*value)() const) {
    return fuse::make_field(grid, fuse::centers, name).fill([&](const fuse::Position& at) {
      return (Weather(at).*value)();
    });
  };
  return {.rho = field("rho", &Weather::rho),
          .exner = field("exner", &Weather::exner),
          .Y = {.theta = field("theta", &Weather::theta),
                .qv = field("qv", &Weather::qv),
                .qc = field("qc", &Weather::qc),
                .qr = field("qr", &Weather::qr)}};
}

}  // namespace atmosphere
