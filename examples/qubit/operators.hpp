// The master equation of a damped qubit in a cavity, as matrices that act on its stacked density matrix.
#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <fuse/fuse.hpp>
#include <vector>

namespace qubit {

struct Parameters {
  double cavity_frequency = 1;
  double qubit_frequency = 1;
  double coupling = 0.1;
  double qubit_decay = 0.1;
  double cavity_decay = 0.05;
  double dephasing = 0;
  double thermal_photons = 0;
};

/// The cavity holds up to three photons. A state's index is twice its number of photons, plus 1 if the qubit
/// is excited.
inline constexpr int states = 8;
/// Entry (i, j) of the density matrix is at i + states * j.
inline constexpr int unknowns = states * states;

using Number = std::complex<double>;
using Entries = std::vector<fuse::MatrixEntry<Number>>;

/// An operator on the states, as a matrix. All the operators in this example are real.
struct Operator {
  std::array<std::array<double, states>, states> at{};

  friend Operator operator+(Operator a, const Operator& b) {
    for (int i = 0; i < states; ++i) {
      for (int j = 0; j < states; ++j) a.at[i][j] += b.at[i][j];
    }
    return a;
  }

  friend Operator operator*(double factor, Operator a) {
    for (auto& row : a.at) {
      for (double& entry : row) entry *= factor;
    }
    return a;
  }

  friend Operator operator*(const Operator& a, const Operator& b) {
    Operator product;
    for (int i = 0; i < states; ++i) {
      for (int j = 0; j < states; ++j) {
        for (int k = 0; k < states; ++k) product.at[i][j] += a.at[i][k] * b.at[k][j];
      }
    }
    return product;
  }
};

inline Operator adjoint(const Operator& a) {
  Operator result;
  for (int i = 0; i < states; ++i) {
    for (int j = 0; j < states; ++j) result.at[i][j] = a.at[j][i];
  }
  return result;
}

inline Operator unit_operator() {
  Operator unit;
  for (int i = 0; i < states; ++i) unit.at[i][i] = 1;
  return unit;
}

inline Operator cavity_lowering() {
  Operator a;
  for (int i = 2; i < states; ++i) {
    const int photons = i / 2;
    a.at[i - 2][i] = std::sqrt(photons);
  }
  return a;
}

inline Operator qubit_lowering() {
  Operator s;
  for (int i = 1; i < states; i += 2) s.at[i - 1][i] = 1;
  return s;
}

/// A linear map of density matrices, built up term by term from zero.
class Superoperator {
 public:
  /// Adds -i [H, rho].
  Superoperator& add_hamiltonian(const Operator& H) {
    return add({0, -1}, H, unit_operator()).add({0, 1}, unit_operator(), H);
  }

  /// Adds the Lindblad term of the jump `c`.
  Superoperator& add_dissipator(double rate, const Operator& c) {
    const Operator loss = adjoint(c) * c;
    return add(rate, c, adjoint(c))
        .add(-rate / 2, loss, unit_operator())
        .add(-rate / 2, unit_operator(), loss);
  }

  /// All the entries of the map's matrix, one row after another.
  [[nodiscard]] const std::vector<Number>& values() const { return values_; }

  /// The entries that are not zero, ordered by row and then by column.
  [[nodiscard]] Entries entries() const {
    Entries found;
    for (int index = 0; index < unknowns * unknowns; ++index) {
      if (values_[index] != 0.0) found.push_back({index / unknowns, index % unknowns, values_[index]});
    }
    return found;
  }

 private:
  /// Adds factor * left * rho * right.
  Superoperator& add(Number factor, const Operator& left, const Operator& right) {
    for (int row = 0; row < unknowns; ++row) {
      for (int column = 0; column < unknowns; ++column) {
        values_[row * unknowns + column] +=
            factor * (left.at[row % states][column % states] * right.at[column / states][row / states]);
      }
    }
    return *this;
  }

  std::vector<Number> values_ = std::vector<Number>(unknowns * unknowns);
};

/// All the terms of the master equation except the drive.
inline Superoperator liouvillian(const Parameters& parameters = {}) {
  const auto& [wc, wq, g, gamma_q, gamma_c, gamma_phi, n_th] = parameters;
  const Operator a = cavity_lowering(), s = qubit_lowering();
  return Superoperator()
      .add_hamiltonian(wc * adjoint(a) * a + wq * adjoint(s) * s + g * (a + adjoint(a)) * (s + adjoint(s)))
      .add_dissipator(gamma_q, s)
      .add_dissipator(gamma_c * (1 + n_th), a)
      .add_dissipator(gamma_c * n_th, adjoint(a))
      .add_dissipator(gamma_phi, adjoint(s) * s);
}

/// The term that a drive of amplitude 1 adds to the master equation.
inline Superoperator drive() {
  const Operator s = qubit_lowering();
  return Superoperator().add_hamiltonian(s + adjoint(s));
}

}  // namespace qubit
