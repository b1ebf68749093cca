// What each transport scheme promises when it is stepped in time: its order, conservation and its bounds.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "support/devices.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {
namespace {

enum class Method : std::uint8_t {
  upwind1,
  upwind3,
  mean,
  positive,
  harmonic,
  extrema,
  boris_book,
  zalesak,
  minmod,
  koren,
  central,
  superbee
};

enum class Bounds : std::uint8_t { none, positive, monotone };

struct Scheme {
  const char* name;
  Method method;
  /// In the 1-norm, for a sine wave. Limiters clip its extrema, so they fall a little short of 2.
  double least_order;
  Bounds bounds;
};

constexpr Scheme schemes[] = {{"upwind1", Method::upwind1, 0.9, Bounds::monotone},
                              {"upwind3", Method::upwind3, 2.9, Bounds::none},
                              {"van Leer, mean", Method::mean, 1.95, Bounds::none},
                              {"van Leer, positive", Method::positive, 1.95, Bounds::positive},
                              {"van Leer, harmonic", Method::harmonic, 1.8, Bounds::monotone},
                              {"van Leer, extrema", Method::extrema, 1.8, Bounds::monotone},
                              {"Boris-Book", Method::boris_book, 1.8, Bounds::monotone},
                              {"Zalesak", Method::zalesak, 1.8, Bounds::monotone},
                              {"minmod", Method::minmod, 1.8, Bounds::monotone},
                              {"Koren", Method::koren, 1.8, Bounds::monotone},
                              {"monotonized central", Method::central, 1.8, Bounds::monotone},
                              {"superbee", Method::superbee, 1.8, Bounds::monotone}};

/// A tracer in flux form. Nothing crosses the ends of a bounded column.
template <AnyGrid G>
class Transport {
 public:
  Transport(const G& grid, Method method, double dt) : grid_(grid), method_(method), dt_(dt) {}

  void step() const {
    if (method_ != Method::upwind3) return stage(0);
    // It is unstable under Euler's method, so it takes Shu and Osher's three stages.
    start_.from_host(q.to_host());
    for (const double kept : {0.0, 3.0 / 4, 1.0 / 3}) stage(kept);
  }

 private:
  void stage(double kept) const {
    // Choosing among the statements at run time lets all schemes share one kernel.
    const auto option = [&](Method method, const auto& flux) {
      const auto statement = into(flux_) = set_boundary(flux, zero_flux);
      return std::vector(method == method_ ? 1 : 0, statement);
    };
    const auto low = lazy(upwind1(v, q));
    const auto lax_wendroff = v * (to_faces(q) - dt_ / 2 * component<3>(v) * component<3>(grad_z(q)));
    const auto A = lazy(lax_wendroff - low);
    const auto y = lazy(q / dt_ - div_z(low, zero_flux));
    const auto fluxes =
        together(option(Method::upwind1, low), option(Method::upwind3, upwind3(v, q, first_order)),
                 option(Method::mean, van_leer(v, q, dt_, slope::mean, first_order)),
                 option(Method::positive, van_leer(v, q, dt_, slope::positive, first_order)),
                 option(Method::harmonic, van_leer(v, q, dt_, slope::harmonic, first_order)),
                 option(Method::extrema, van_leer(v, q, dt_, slope::extrema, first_order)),
                 option(Method::boris_book, low + boris_book(A, y, first_order)),
                 option(Method::zalesak, low + zalesak(A, lazy(q / dt_), y, first_order)),
                 option(Method::minmod, low + tvd(A, q, v, limiter::minmod, first_order)),
                 option(Method::koren, low + tvd(A, q, v, limiter::koren, first_order)),
                 option(Method::central, low + tvd(A, q, v, limiter::monotonized_central, first_order)),
                 option(Method::superbee, low + tvd(A, q, v, limiter::superbee, first_order)));
    materialize(in_order(fluxes, into(q) = kept * start_ + (1 - kept) * (q - dt_ * div_z(flux_))));
  }

  G grid_;
  Method method_;
  double dt_;
  Field<G, Centers> start_ = make_field(grid_, centers, "start");
  Field<G, Faces, Contravariant3<double>> flux_ = make_field<Contravariant3>(grid_, faces, "flux");

 public:
  Field<G, Centers> q = make_field(grid_, centers, "q");
  /// In cells per unit of time.
  Field<G, Faces, Contravariant3<double>> v = make_field<Contravariant3>(grid_, faces, "v");
};

constexpr double two_pi = 2 * std::numbers::pi;
constexpr double courant = 0.4;

/// The flow rises through the first of two columns and sinks through the second.
Contravariant3<double> steady_flow(const Position& at) { return {at.column == 0 ? 1.0 : -1.0}; }

/// A box, a spike and a ramp between 0 and 1, in the middle half of a column of unit height.
double sharp_shape(const Position& at) {
  if (at.z > 0.3 && at.z < 0.42) return 1;
  if (at.z > 0.49 && at.z < 0.51) return 1;
  return at.z > 0.58 && at.z < 0.7 ? (at.z - 0.58) / 0.12 : 0;
}

template <AnyGrid G>
void expect_promised_bounds(const G& grid, int steps) {
  constexpr double rounding = 1e-14;
  for (const Scheme& scheme : schemes) {
    SCOPED_TRACE(scheme.name);
    const Transport transport(grid, scheme.method, courant);
    transport.v.fill(steady_flow);
    transport.q.fill(sharp_shape);
    double lowest = 0;
    double highest = 0;
    for (int step = 0; step < steps; ++step) {
      transport.step();
      const std::vector<double> q = transport.q.to_host();
      lowest = std::min(lowest, std::ranges::min(q));
      highest = std::max(highest, std::ranges::max(q));
    }
    // The unlimited schemes must break the bounds, or the shape would prove nothing.
    EXPECT_EQ(lowest > -rounding, scheme.bounds != Bounds::none) << lowest;
    EXPECT_EQ(highest < 1 + rounding, scheme.bounds == Bounds::monotone) << highest;
  }
}

template <AnyGrid G>
void expect_conservation(const G& grid) {
  const std::vector<double>& edges = grid.levels().faces();
  const int levels = grid.levels().count();
  // Terrain scales all of a column's cells alike.
  const auto masses = [&](const std::vector<double>& q) {
    std::vector<double> totals(grid.columns().count());
    for (std::size_t i = 0; i < q.size(); ++i)
      totals[i / levels] += q[i] * (edges[i % levels + 1] - edges[i % levels]);
    return totals;
  };
  for (const Scheme& scheme : schemes) {
    SCOPED_TRACE(scheme.name);
    const Transport transport(grid, scheme.method, courant);
    // The flow changes sign, and does not vanish at the ends.
    transport.v.fill(
        [](const Position& at) { return Contravariant3<double>{std::cos(9 * at.z + at.column)}; });
    const std::vector<double> before =
        transport.q.fill([](const Position& at) { return at.z + sharp_shape(at); }).to_host();
    for (int step = 0; step < 20; ++step) transport.step();
    const std::vector<double> after = transport.q.to_host();
    EXPECT_LE(scaled_error(masses(after), masses(before)), 1e-14);
    EXPECT_GT(scaled_error(after, before), 0.1);
  }
}

using Ring = Grid<double, Periodic>;
using Closed = Grid<double, Terrain>;

FUSE_DEVICE_SUITE(Schemes);

TEST_P(Schemes, ConvergeAtTheirOrder) {
  const auto error = [&](Method method, int levels) {
    const Transport transport(Ring(Columns(2), uniform_levels(levels, 0, 1), device), method, courant);
    transport.v.fill(steady_flow);
    transport.q.fill([](const Position& at) { return 2 + std::sin(two_pi * at.z); });
    const int steps = levels / 2;
    for (int step = 0; step < steps; ++step) transport.step();
    const std::vector<double> q = transport.q.to_host();
    double total = 0;
    for (int i = 0; i < 2 * levels; ++i) {
      const double origin = (i % levels + 0.5 - (i < levels ? 1 : -1) * steps * courant) / levels;
      total += std::abs(q[i] - 2 - std::sin(two_pi * origin)) / levels;
    }
    return total;
  };
  for (const Scheme& scheme : schemes) {
    EXPECT_GE(std::log2(error(scheme.method, 64) / error(scheme.method, 128)), scheme.least_order)
        << scheme.name;
  }
}

TEST_P(Schemes, KeepTheirBoundsInPeriodicColumns) {
  expect_promised_bounds(Ring(Columns(2), uniform_levels(64, 0, 1), device), 100);
}

// It stops before the shape's edge, which advances a cell in each step, reaches an end. There the tracer
// would pile up.
TEST_P(Schemes, KeepTheirBoundsInClosedColumns) {
  expect_promised_bounds(Closed(Columns(2), uniform_levels(64, 0, 1), {{0.02}, {0.05}}, device), 12);
}

Levels uneven_levels() {
  std::vector<double> edges = uniform_levels(40, 0, 1).faces();
  for (double& z : edges) z += 0.05 * std::sin(two_pi * z);
  return Levels(edges);
}

TEST_P(Schemes, ConserveMassInPeriodicColumns) {
  expect_conservation(Ring(Columns(3), uneven_levels(), device));
}

TEST_P(Schemes, ConserveMassInClosedColumns) {
  expect_conservation(
      Closed(Columns(3), uneven_levels(), {{0, {0.3, 0}}, {0.1, {-0.2, 0.4}}, {0.25}}, device));
}

}  // namespace
}  // namespace fuse::testing
