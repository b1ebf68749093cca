// The definitions of stretched_levels.hpp.
#pragma once

#include <cmath>
#include <concepts>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/number_text.hpp>
#include <fuse/grid/stretched_levels.hpp>

namespace fuse {
namespace detail {

/// The height of an exponential level as a fraction of the depth: -h ln(1 - (1 - exp(-1/h)) s). Here s is the
/// fraction of the cells that lie below it, and h is the scale height over the depth. The result grows with
/// h, from 0 to s.
inline double exponential_fraction(double s, double h) { return -h * std::log1p(s * std::expm1(-1 / h)); }

/// The height of a tanh level as a fraction of the depth: 1 - tanh(gamma (1 - s)) / tanh(gamma), in a form
/// without the subtraction. The result falls with gamma, from s to 0.
inline double tanh_fraction(double s, double gamma) {
  return std::sinh(gamma * s) / std::sinh(gamma) / std::cosh(gamma * (1 - s));
}

/// Finds, to within rounding, the positive number up to `high` at which `is_past` turns true. Bisecting the
/// logarithm needs no starting guess and cannot diverge.
template <std::predicate<double> IsPast>
double find_threshold(double high, IsPast is_past) {
  double low = 1e-300;
  while (true) {
    const double middle = high > 2 * low ? std::sqrt(low) * std::sqrt(high) : (low + high) / 2;
    if (middle <= low || middle >= high) return high;
    (is_past(middle) ? high : low) = middle;
  }
}

inline void check_positive_length(const std::string& name, double length) {
  if (!std::isfinite(length) || length <= 0) {
    throw Error("the " + name + " must be positive and finite, but got " + number_text(length));
  }
}

/// A thickness that the caller computed as the mean may differ from ours by rounding.
inline bool is_mean_thickness(double thickness, double mean) {
  return std::abs(thickness - mean) <= 1e-14 * mean;
}

/// Returns the faces of graded levels that thicken from the height `start` to the height `finish`, listed in
/// that order. `first` and `last` are the thicknesses of the end cells, as fractions of the whole depth.
inline std::vector<double> thickening_faces(int count, double start, double finish, double first,
                                            double last) {
  const double step = 1.0 / count;
  constexpr double nearly_uniform = 1e20;
  const double h_first =
      find_threshold(nearly_uniform, [&](double h) { return exponential_fraction(step, h) >= first; });
  const double h_last = find_threshold(
      nearly_uniform, [&](double h) { return exponential_fraction((count - 1.0) / count, h) >= 1 - last; });
  return spread_faces(count, start, finish, [&](int k) {
    const double h = std::lerp(h_first, h_last, (k - 1.0) / (count - 2));
    return exponential_fraction(static_cast<double>(k) / count, h);
  });
}

}  // namespace detail

FUSE_DETAIL_ONCE Levels exponential_levels(int count, double bottom, double top, double scale_height) try {
  const detail::HeldExceptions held;
  detail::check_level_range(count, bottom, top);
  detail::check_positive_length("scale height", scale_height);
  const double h = scale_height / (top - bottom);
  return Levels(detail::spread_faces(count, bottom, top, [&](int k) {
    return detail::exponential_fraction(static_cast<double>(k) / count, h);
  }));
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE Levels graded_levels(int count, double bottom, double top, double bottom_thickness,
                                      double top_thickness) try {
  const detail::HeldExceptions held;
  detail::check_level_range(count, bottom, top);
  detail::check_positive_length("bottom thickness", bottom_thickness);
  detail::check_positive_length("top thickness", top_thickness);
  if (count < 3) throw Error("graded levels need at least 3 cells, but got " + std::to_string(count));
  const double depth = top - bottom;
  const double mean = depth / count;
  if (detail::is_mean_thickness(bottom_thickness, mean) && detail::is_mean_thickness(top_thickness, mean)) {
    return uniform_levels(count, bottom, top);
  }

  const auto impossible = [&](const std::string& cause) {
    return Error("no " + std::to_string(count) + " graded levels have bottom thickness " +
                 detail::number_text(bottom_thickness) + " and top thickness " +
                 detail::number_text(top_thickness) + ": " + cause);
  };
  const double thin = std::fmin(bottom_thickness, top_thickness);
  const double thick = std::fmax(bottom_thickness, top_thickness);
  if (thin >= mean || thick <= mean) {
    throw impossible("one must be below the mean thickness " + detail::number_text(mean) +
                     " and the other above it");
  }
  if (thin + thick >= depth) throw impossible("together they fill the depth " + detail::number_text(depth));

  const bool upward = bottom_thickness < top_thickness;
  std::vector<double> faces = detail::thickening_faces(count, upward ? bottom : top, upward ? top : bottom,
                                                       thin / depth, thick / depth);
  if (!upward) faces = std::vector<double>(faces.rbegin(), faces.rend());
  for (int k = 0; k < count; ++k) {
    if (faces[k + 1] <= faces[k]) {
      throw impossible(
          "cell " + std::to_string(k) + " would be " + detail::number_text(faces[k + 1] - faces[k]) +
          " thick; bring the thicker end nearer to the mean thickness " + detail::number_text(mean));
    }
  }
  return Levels(std::move(faces));
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE Levels tanh_levels(int count, double bottom, double top, double bottom_thickness) try {
  const detail::HeldExceptions held;
  detail::check_level_range(count, bottom, top);
  detail::check_positive_length("bottom thickness", bottom_thickness);
  const double depth = top - bottom;
  const double mean = depth / count;
  if (detail::is_mean_thickness(bottom_thickness, mean)) return uniform_levels(count, bottom, top);

  constexpr double steepest = 700;  // sinh overflows soon after.
  const auto first_thickness = [&](double gamma) {
    return depth * detail::tanh_fraction(1.0 / count, gamma);
  };
  if (bottom_thickness > mean || bottom_thickness < first_thickness(steepest)) {
    throw Error("no " + std::to_string(count) + " tanh levels have bottom thickness " +
                detail::number_text(bottom_thickness) + ": it must lie between " +
                detail::number_text(first_thickness(steepest)) + " and the mean thickness " +
                detail::number_text(mean));
  }
  const double gamma =
      detail::find_threshold(steepest, [&](double g) { return first_thickness(g) <= bottom_thickness; });
  return Levels(detail::spread_faces(count, bottom, top, [&](int k) {
    return detail::tanh_fraction(static_cast<double>(k) / count, gamma);
  }));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
