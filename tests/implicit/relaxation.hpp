// A nonlinear, time-dependent equation with a known solution, on which steppers show their order.
#pragma once

#include <cmath>
#include <fuse/fuse.hpp>
#include <numbers>
#include <vector>

#include "support/scaled_error.hpp"

namespace fuse::testing {

/// y' = y'' * rate - y^2 + forcing, whose forcing makes y = 1 + mode * cos(2 t). The mode is an eigenvector
/// of the discrete diffusion.
class Relaxation {
 public:
  explicit Relaxation(const Device& device, double rate = 0.5)
      : y(make_field(Grid<double>(Columns(2), uniform_levels(levels, 0, levels), device), centers, "y")),
        mode_(make_like(y).fill(
            [](const Position& at) { return std::cos(wavenumber * at.z) / (2 + at.column); })),
        rate_(rate) {}

  Field<Grid<double>, Centers> y;

  /// The stiff part, if the rate is high.
  [[nodiscard]] auto diffusion() const {
    return [this](const auto& x, double t) {
      return rate_ * div_z(grad_z(x), zero_flux) +
             rate_ * (2 - 2 * std::cos(wavenumber)) * std::cos(2 * t) * mode_;
    };
  }

  [[nodiscard]] auto reaction() const {
    return [this](const auto& x, double t) {
      return square(1 + std::cos(2 * t) * mode_) - square(x) - 2 * std::sin(2 * t) * mode_;
    };
  }

  [[nodiscard]] auto whole() const {
    return [this](const auto& x, double t) { return diffusion()(x, t) + reaction()(x, t); };
  }

  /// Goes from t = 0.25 to 1.25 with the statements `step(time, dt)`, after adding a zigzag of height
  /// `shock`.
  template <class Step>
  [[nodiscard]] double error(int steps, const Step& step, double shock = 0) const {
    std::vector<double> start = exact(0.25);
    for (int i = 0; i < static_cast<int>(start.size()); ++i) start[i] += i % 2 == 0 ? shock : -shock;
    y.from_host(start);
    const double dt = 1.0 / steps;
    for (int done = 0; done < steps; ++done) materialize(step(0.25 + done * dt, dt));
    return scaled_error(y.to_host(), exact(1.25));
  }

  template <class Step>
  [[nodiscard]] double order(const Step& step) const {
    return std::log2(error(40, step) / error(80, step));
  }

 private:
  static constexpr int levels = 10;
  static constexpr double wavenumber = 3 * std::numbers::pi / levels;

  [[nodiscard]] std::vector<double> exact(double t) const {
    std::vector<double> values = mode_.to_host();
    for (double& value : values) value = 1 + value * std::cos(2 * t);
    return values;
  }

  Field<Grid<double>, Centers> mode_;
  double rate_;
};

}  // namespace fuse::testing
