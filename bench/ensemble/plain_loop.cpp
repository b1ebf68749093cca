// Host only
// The plain loop that checks the qubits' final states.
#include "plain_loop.hpp"

#include <array>
#include <cmath>

#include "qubit/operators.hpp"

namespace bench {
namespace {

/// With 100 or 10,000 members, every third checked member has one of the frequencies of the reference tests.
constexpr int checked_members = 28;
/// This many time steps leave an error of about 1e-11.
constexpr int steps = 20'000;

using Density = std::array<qubit::Number, qubit::unknowns>;

Density advanced(Density rho, double dt, const Density& slope) {
  for (int k = 0; k < qubit::unknowns; ++k) rho[k] += dt * slope[k];
  return rho;
}

/// Integrates the member that is driven at frequency `w`, with the classical Runge-Kutta method.
Density final_state(const qubit::Sweep& sweep, double w) {
  const qubit::Entries L = qubit::liouvillian().entries(), Lt = qubit::drive().entries();
  const auto tendency = [&](const Density& rho, double t) {
    const double strength = sweep.amplitude * std::sin(w * t);
    Density slope{};
    for (const auto& [row, column, value] : L) slope[row] += value * rho[column];
    for (const auto& [row, column, value] : Lt) slope[row] += strength * value * rho[column];
    return slope;
  };
  const double dt = sweep.end / steps;
  Density rho{1.0};
  for (int step = 0; step < steps; ++step) {
    const double t = step * dt;
    const Density k1 = tendency(rho, t), k2 = tendency(advanced(rho, dt / 2, k1), t + dt / 2);
    const Density k3 = tendency(advanced(rho, dt / 2, k2), t + dt / 2),
                  k4 = tendency(advanced(rho, dt, k3), t + dt);
    for (int k = 0; k < qubit::unknowns; ++k) rho[k] += dt / 6 * (k1[k] + 2.0 * (k2[k] + k3[k]) + k4[k]);
  }
  return rho;
}

}  // namespace

std::vector<Expected> expected_ensemble(const qubit::Sweep& sweep, int members, double tolerance) {
  // No entry of a density matrix exceeds 1, so this scale makes the errors absolute.
  Expected real{.values = {}, .scale = 1, .tolerance = tolerance}, imaginary = real;
  for (int index = 0; index < checked_members; ++index) {
    const int member = index * (members - 1) / (checked_members - 1);
    real.columns.push_back(member);
    for (const qubit::Number& entry : final_state(sweep, sweep.frequency(member, members))) {
      real.values.push_back(entry.real());
      imaginary.values.push_back(entry.imag());
    }
  }
  imaginary.columns = real.columns;
  return {real, imaginary};
}

}  // namespace bench
