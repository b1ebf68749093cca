// The vertical operators as plain loops over one column, written from their formulas and sharing no code with
// the library. A point without a value holds NaN. Vectors come as their contravariant third component.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "support/plain_column.hpp"

namespace fuse::testing::plain {

/// `result` gives the operator's own value at the end point.
enum class By { none, value, gradient, result, extrapolate, first, third };

struct End {
  By by = By::none;
  double b = 0;
};

using Slope = double (*)(double before, double middle, double after);
using Limiter = double (*)(double ratio);

inline double sign(double x) { return x > 0 ? 1 : (x < 0 ? -1 : 0); }

inline double mean_slope(double l, double o, double r) { return ((o - l) + (r - o)) / 2; }

/// Lin et al. (1994).
inline double positive_slope(double l, double o, double r) {
  const double d = mean_slope(l, o, r);
  return sign(d) * std::min(std::abs(d), 2 * std::max(o, 0.0));
}

inline double harmonic_slope(double l, double o, double r) {
  const double d = mean_slope(l, o, r);
  return sign(o - l) == sign(r - o) && d != 0 ? (o - l) * (r - o) / d : 0;
}

inline double extrema_slope(double l, double o, double r) {
  const double d = mean_slope(l, o, r);
  return sign(d) * std::min({std::abs(d), 2 * (o - std::min({l, o, r})), 2 * (std::max({l, o, r}) - o)});
}

inline double minmod(double r) { return std::max(0.0, std::min(1.0, r)); }
inline double koren(double r) { return std::max(0.0, std::min({2 * r, 1.0 / 3 + 2 * r / 3, 2.0})); }
inline double monotonized_central(double r) { return std::max(0.0, std::min({2 * r, (1 + r) / 2, 2.0})); }
inline double superbee(double r) { return std::max({0.0, std::min(1.0, 2 * r), std::min(2.0, r)}); }

/// ClimaCore.jl's forms of `positive_slope` and `superbee`.
inline double climacore_positive_slope(double l, double o, double r) {
  const double d = mean_slope(l, o, r);
  return sign(d) * std::min({std::abs(d), 2 * (r - std::min({l, o, r})), 2 * (std::max({l, o, r}) - r)});
}
inline double climacore_superbee(double r) { return std::max({0.0, std::min(1.0, r), std::min(2.0, r)}); }

/// On a periodic column indices wrap, and closures do nothing.
class Operators : public PlainColumn {
 public:
  explicit Operators(const PlainColumn& column, bool climacore_limiters = false)
      : PlainColumn(column), as_climacore(climacore_limiters) {}

  /// Whether the limited fluxes follow ClimaCore.jl, whose formulas do not always keep their bounds.
  bool as_climacore;

  [[nodiscard]] double at(const Line& x, int k) const {
    const int size = static_cast<int>(x.size());
    if (periodic) return x[(k % size + size) % size];
    return k >= 0 && k < size ? x[k] : std::numeric_limits<double>::quiet_NaN();
  }

  static Line each(int count, const std::function<double(int)>& formula) {
    Line result(count);
    for (int k = 0; k < count; ++k) result[k] = formula(k);
    return result;
  }

  /// Sets the points `row` from each end whose closure is `by`.
  [[nodiscard]] Line with(Line x, By by, End low, End high, double bottom, double top, int row = 0) const {
    if (!periodic && low.by == by) x[row] = bottom;
    if (!periodic && high.by == by) x[x.size() - 1 - row] = top;
    return x;
  }

  [[nodiscard]] Line set(Line x, End low, End high, By by = By::value, int row = 0) const {
    return with(std::move(x), by, low, high, low.b, high.b, row);
  }

  [[nodiscard]] Line copy_inward(const Line& x, End low, End high) const {
    return with(x, By::extrapolate, low, high, at(x, 1), at(x, static_cast<int>(x.size()) - 2));
  }

  [[nodiscard]] Line zero_ends(Line x) const { return set(std::move(x), {By::value}, {By::value}); }

  [[nodiscard]] Line to_faces(const Line& q, const Line& x, End low, End high) const {
    Line r = each(faces, [&](int k) {
      return (at(q, k - 1) * at(x, k - 1) + at(q, k) * at(x, k)) / (at(q, k - 1) + at(q, k));
    });
    r = with(r, By::gradient, low, high, x[0] - low.b / 2, x[cells - 1] + high.b / 2);
    return set(with(r, By::extrapolate, low, high, x[0], x[cells - 1]), low, high);
  }

  [[nodiscard]] Line to_faces(const Line& x, End low = {By::extrapolate},
                              End high = {By::extrapolate}) const {
    return to_faces(Line(1.0, cells), x, low, high);
  }

  [[nodiscard]] Line to_centers(const Line& q, const Line& x) const {
    return each(cells,
                [&](int k) { return (q[k] * x[k] + at(q, k + 1) * at(x, k + 1)) / (q[k] + at(q, k + 1)); });
  }

  [[nodiscard]] Line to_centers(const Line& x) const { return to_centers(Line(1.0, faces), x); }

  [[nodiscard]] Line grad_c2f(const Line& x, End low, End high) const {
    const Line r = each(faces, [&](int k) { return at(x, k) - at(x, k - 1); });
    return set(with(r, By::value, low, high, 2 * (x[0] - low.b), 2 * (high.b - x[cells - 1])), low, high,
               By::gradient);
  }

  [[nodiscard]] Line grad_f2c(const Line& operand, End low = {}, End high = {}) const {
    const Line x = set(operand, low, high);
    return copy_inward(each(cells, [&](int k) { return at(x, k + 1) - x[k]; }), low, high);
  }

  [[nodiscard]] Line div_c2f(const Line& v, End low, End high) const {
    const Line Jv = J_c * v;
    const Line r = each(faces, [&](int k) { return (at(Jv, k) - at(Jv, k - 1)) / J_f[k]; });
    const double J_top = J_f[faces - 1];
    return set(with(r, By::value, low, high, 2 * (Jv[0] - J_f[0] * low.b) / J_f[0],
                    2 * (J_top * high.b - Jv[cells - 1]) / J_top),
               low, high, By::result);
  }

  [[nodiscard]] Line div_f2c(const Line& v, End low = {}, End high = {}) const {
    const Line Jv = J_f * set(v, low, high);
    const Line r = each(cells, [&](int k) { return (at(Jv, k + 1) - Jv[k]) / J_c[k]; });
    return set(copy_inward(r, low, high), low, high, By::result);
  }

  /// The first components at all faces, and then the second.
  [[nodiscard]] Line curl(By by) const {
    const Line first = -grad_c2f(u2_c, {by, bc2_bottom}, {by, bc2_top}) / J_f;
    const Line second = grad_c2f(u1_c, {by, bc_bottom}, {by, bc_top}) / J_f;
    Line both(2 * first.size());
    both[std::slice(0, faces, 1)] = set(first, {by, bc_bottom}, {by, bc_top}, By::result);
    both[std::slice(faces, faces, 1)] = set(second, {by, bc2_bottom}, {by, bc2_top}, By::result);
    return both;
  }

  [[nodiscard]] Line shifted(int count, const Line& x, int offset) const {
    return each(count, [&](int k) { return at(x, k + offset); });
  }

  /// The third-order values between x[k-1] and x[k].
  [[nodiscard]] double L3(const Line& x, int k) const {
    return (-2 * at(x, k - 2) + 10 * at(x, k - 1) + 4 * at(x, k)) / 12;
  }
  [[nodiscard]] double R3(const Line& x, int k) const {
    return (4 * at(x, k - 1) + 10 * at(x, k) - 2 * at(x, k + 1)) / 12;
  }

  [[nodiscard]] Line advect_c2c(const Line& v, const Line& x, End low, End high) const {
    const Line d = grad_c2f(x, low, high);
    const Line r = each(cells, [&](int k) { return (at(v, k + 1) * at(d, k + 1) + v[k] * d[k]) / 2; });
    return with(r, By::extrapolate, low, high, at(v, 1) * at(d, 1), v[cells - 1] * d[cells - 1]);
  }

  [[nodiscard]] Line advect_f2f(const Line& v, const Line& x) const {
    return each(faces, [&](int k) { return v[k] * (at(x, k + 1) - at(x, k - 1)) / 2; });
  }

  /// `v[k + above]` lies just above `x[k]`. Terms that reach outside are dropped.
  [[nodiscard]] Line flux_correction(const Line& v, const Line& x, int above) const {
    const int count = static_cast<int>(x.size());
    const auto term = [&](int k) {
      if (!periodic && (k < 0 || k + 1 >= count)) return 0.0;
      return std::abs(at(v, k + above)) * (at(x, k + 1) - at(x, k));
    };
    return each(count, [&](int k) { return term(k) - term(k - 1); });
  }

  static double U(double v, double l, double r) {
    return ((v + std::abs(v)) * l + (v - std::abs(v)) * r) / 2;
  }

  [[nodiscard]] Line upwind1(const Line& v, const Line& x, End low = {}, End high = {}) const {
    const Line r = each(faces, [&](int k) { return U(v[k], at(x, k - 1), at(x, k)); });
    return copy_inward(
        with(r, By::value, low, high, U(v[0], low.b, x[0]), U(v[faces - 1], x[cells - 1], high.b)), low,
        high);
  }

  [[nodiscard]] Line upwind3(const Line& v, const Line& x, By low, By high) const {
    const Line r = each(faces, [&](int k) {
      const double mm = at(x, k - 2), m = at(x, k - 1), p = at(x, k), pp = at(x, k + 1);
      return (v[k] * (7 * (p + m) - (pp + mm)) - std::abs(v[k]) * (3 * (p - m) - (pp - mm))) / 12;
    });
    return close_wide(r, v, x, low, high);
  }

  [[nodiscard]] Line van_leer(const Line& v, const Line& x, Slope S, By by) const {
    const bool bounded = !as_climacore && S != mean_slope;
    const Line r = each(faces, [&](int k) {
      const double mm = at(x, k - 2), m = at(x, k - 1), p = at(x, k), pp = at(x, k + 1);
      const double c = 1 - std::abs(v[k]) * dt * (bounded ? J_f[k] / at(J_c, v[k] >= 0 ? k - 1 : k) : 1);
      return v[k] >= 0 ? v[k] * (m + c * S(mm, m, p) / 2) : v[k] * (p - c * S(m, p, pp) / 2);
    });
    Line closed = close_wide(r, v, x, by, by);
    if (bounded && by == By::first && !periodic) {
      if (v[1] < 0) closed[1] = r[1];
      if (v[cells - 1] > 0) closed[cells - 1] = r[cells - 1];
    }
    return closed;
  }

  [[nodiscard]] Line boris_book(const Line& A, const Line& x) const {
    return correction([&](int k) {
      const double s = sign(A[k]);
      const double share = !as_climacore && s * (x[k] - at(x, k - 1)) < 0 ? 0.5 : 1;
      const double room = std::min(s * (at(x, k + 1) - at(x, k)) * cell_volume(k),
                                   s * (at(x, k - 1) - at(x, k - 2)) * cell_volume(k - 1));
      return s * std::max(0.0, std::min(std::abs(A[k]), share * room / face_volume(k)));
    });
  }

  [[nodiscard]] Line zalesak(const Line& A, const Line& x, const Line& y) const {
    const auto shares = [&](int j, double lo, double hi) {
      const auto [mn, mx] =
          std::minmax({at(x, j - 1), at(x, j), at(x, j + 1), at(y, j - 1), at(y, j), at(y, j + 1)});
      lo *= face_volume(j) / cell_volume(j);
      hi *= face_volume(j + 1) / cell_volume(j);
      const double gain = std::max(0.0, lo) - std::min(0.0, hi);
      const double loss = std::max(0.0, hi) - std::min(0.0, lo);
      return std::pair{gain == 0 ? 0 : std::min(1.0, (mx - at(y, j)) / gain),
                       loss == 0 ? 0 : std::min(1.0, (at(y, j) - mn) / loss)};
    };
    return correction([&](int k) {
      const auto against = [&](int j) { return A[k] * (at(y, j) - at(y, j - 1)) < 0; };
      const double kept = against(k) && (against(k + 1) || against(k - 1)) ? 0 : A[k];
      const auto [gain_below, loss_below] = shares(k - 1, at(A, k - 1), kept);
      const auto [gain_above, loss_above] = shares(k, kept, at(A, k + 1));
      return kept * (kept >= 0 ? std::min(gain_above, loss_below) : std::min(gain_below, loss_above));
    });
  }

  [[nodiscard]] Line tvd(const Line& A, const Line& x, const Line& v, Limiter C) const {
    return correction([&](int k) {
      const double mm = at(x, k - 2), m = at(x, k - 1), p = at(x, k), pp = at(x, k + 1);
      const double upstream = v[k] >= 0 ? m - mm : pp - p;
      if (as_climacore) return C(upstream / ((p - m) + std::numeric_limits<double>::epsilon())) * A[k];
      if (C(0) == C(1)) return C(0) * A[k];  // a fixed share
      if (upstream * (p - m) <= 0) return 0.0;
      const double end = std::abs(v[k]) * (std::abs(upstream) < std::abs(p - m) ? upstream : p - m);
      return std::clamp(C(upstream / (p - m)) * A[k], std::min(end, 0.0), std::max(end, 0.0));
    });
  }

  /// The states of s = memory s + x in the order of the sweep, the start value first if there is one.
  static Line states(bool up, const Line& x, std::optional<double> start, double memory) {
    std::vector<double> passed;
    if (start) passed.push_back(*start);
    for (std::size_t step = 0; step < x.size(); ++step) {
      const double value = x[up ? step : x.size() - 1 - step];
      passed.push_back(passed.empty() ? value : memory * passed.back() + value);
    }
    return {passed.data(), passed.size()};
  }

  /// A sweep writes its last `count` states, whatever the staggering; a fold writes one.
  static Line sweep(int count, bool up, const Line& x, std::optional<double> start = {},
                    double memory = 0.5) {
    const Line all = states(up, x, start, memory);
    const int last = static_cast<int>(all.size()) - 1;
    return each(count, [&](int k) { return all[last - (up ? count - 1 - k : k)]; });
  }

 private:
  [[nodiscard]] double cell_volume(int k) const { return as_climacore ? 1 : at(J_c, k); }
  [[nodiscard]] double face_volume(int k) const { return as_climacore ? 1 : at(J_f, k); }

  [[nodiscard]] Line close_wide(Line r, const Line& v, const Line& x, By low, By high) const {
    const int k = cells - 1;
    r = with(r, By::first, {low}, {high}, U(at(v, 1), x[0], R3(x, 1)), U(v[k], L3(x, k), x[k]), 1);
    return zero_ends(with(r, By::third, {low}, {high}, at(v, 1) * R3(x, 1), v[k] * L3(x, k), 1));
  }

  [[nodiscard]] Line correction(const std::function<double(int)>& formula) const {
    return each(faces, [&](int k) { return periodic || (k >= 2 && k <= cells - 2) ? formula(k) : 0; });
  }
};

}  // namespace fuse::testing::plain
