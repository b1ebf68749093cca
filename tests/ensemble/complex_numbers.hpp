// The standard library's complex numbers, against which the tests check fuse's.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <fuse/fuse.hpp>

namespace fuse::testing {

using Number = std::complex<double>;

template <std::floating_point Real>
Number widened(Complex<Real> z) {
  return {z.re, z.im};
}

/// Of size 1 or so, never zero, and different at each point.
inline Number wave(double phase, const Position& at) {
  return std::polar(1 + 0.5 * std::sin(phase + at.level), phase + 0.7 * at.column + 1.3 * at.level);
}

}  // namespace fuse::testing
