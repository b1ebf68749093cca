// `diffuse_z` among the rest of fuse: on each geometry, for states, under masks, in loops and with views.
// Not in a short build
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "implicit/plain_diffusion.hpp"
#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr int columns = 5, cells = 11;

template <class G, class L>
auto wavy(const G& grid, L location, double phase) {
  return make_field(grid, location).fill([=](const Position& p) {
    return 2 + std::sin(phase + 1.3 * p.level + 0.7 * static_cast<double>(p.column));
  });
}

Levels uneven_levels() {
  Values z{0};
  for (int k = 0; k < cells; ++k) z.push_back(z.back() + 0.3 * std::pow(1.2, k));
  return Levels(z);
}

FUSE_DEVICE_SUITE(DiffusionPrograms);

/// Puts the result back into the equation, as `div_z` and `grad_z` state it.
template <class G>
void expect_backward_euler(const G& grid) {
  const auto x = wavy(grid, centers, 0), rho = wavy(grid, centers, 1), y = make_like(x);
  const auto K = wavy(grid, faces, 2);
  const auto b = wavy(grid, surface, 3), F = wavy(grid, surface, 4), crossed = make_like(b),
             gained = make_like(b);
  const double dt = 0.75;
  const auto step =
      diffuse_z_with_budget(x, K, dt, with_density(rho), bottom(set_value(b)), top(set_flux(F)));
  const auto old = wavy(grid, centers, 0);
  materialize(
      in_order(into(y) = step.value, into(crossed) = step.through_bottom - step.through_top,
               into(gained) = integrate_z(rho * (y - x)),
               into(old) = y + dt * div_z(-K * grad_z(y, bottom(set_value(b))), top(set_value(F))) / rho));
  EXPECT_LT(scaled_error(old.to_host(), x.to_host()), 1e-12);
  EXPECT_LT(scaled_error(crossed.to_host(), gained.to_host()), 1e-13);
}

TEST_P(DiffusionPrograms, IsBackwardEulerOnStretchedLevelsAndOverTerrain) {
  expect_backward_euler(Grid<double>(Columns(columns), uneven_levels(), device));
  std::vector<Ground> ground;
  ground.reserve(columns);
  for (int column = 0; column < columns; ++column) ground.push_back({0.5 * column, {0.3 * column, -0.4}});
  expect_backward_euler(Grid<double, Terrain>(Columns(columns), uneven_levels(), ground, device));
}

TEST_P(DiffusionPrograms, IsBackwardEulerInAColumnThatWidensAndMoves) {
  const auto point = [](std::int64_t column, double k) {
    return PointGeometry{.height = k,
                         .thickness = 1 + 0.05 * k,
                         .frame = {{{2 + 0.2 * k, 0.1}, {0, 1 + 0.1 * static_cast<double>(column)}}},
                         .slope = {0.1 * k, 0.5}};
  };
  const Grid<double, PerPoint> grid(
      Columns(columns), uneven_levels(), [&](std::int64_t column, int k) { return point(column, k + 0.5); },
      [&](std::int64_t column, int k) { return point(column, k); }, device);
  const auto narrowed = with_active_levels(grid, 2, cells - 2);
  const auto dz = wavy(narrowed, centers, 5);
  expect_backward_euler(with_thickness(dz));
}

template <class Temperature, class Wind, class Tracers>
struct Air {
  Temperature T;
  Wind u;
  Tracers q;
};

template <class First, class Second>
struct Two {
  First first;
  Second second;
};

/// One scalar by itself, which is what all the other forms must give.
class Alone {
 public:
  explicit Alone(const Device& device) : grid(Columns(columns), uneven_levels(), device) {}

  template <class X, class Step, class Lower, class Upper>
  [[nodiscard]] auto mixed(const X& x, const Step& dt, const Lower& lower, const Upper& upper) const {
    // The diffusivity has no value at the end faces, which do not read it.
    return diffuse_z(x, to_faces(K), dt, bottom(set_exchange(g, lower)), top(set_flux(upper)));
  }

  [[nodiscard]] Values operator()(const Values& start, double lower, double upper, int steps = 1,
                                  double dt = 0.5) const {
    const auto x = make_field(grid, centers).from_host(start);
    for (int step = 0; step < steps; ++step) materialize(x, mixed(x, dt, lower, upper));
    return x.to_host();
  }

  Grid<double> grid;
  Field<Grid<double>, Centers> K = wavy(grid, centers, 2);
  Field<Grid<double>, Surface> g = wavy(grid, surface, 3);
};

TEST_P(DiffusionPrograms, AStateSharesOneElimination) {
  const Alone alone(device);
  const auto& grid = alone.grid;
  const auto start = [&](double phase) { return wavy(grid, centers, phase); };
  fused_and_unfused([&] {
    const Air Y{start(0), make_field<Physical12>(grid, centers), std::vector{start(3), start(4)}};
    materialize(Y.u, make_vector<Physical12>(start(1), start(2)));
    const auto step = into(Y) =
        alone.mixed(Y, 0.5, Air{3.0, 0, std::vector{1.0, 2.0}}, Air{-0.5, Physical12<double>{1, 2}, 0.25});
    const auto before = kernels_launched();
    materialize(step);
    EXPECT_EQ(kernels_launched() - before == 1, !detail::thread_options().unfused);
    if (!detail::thread_options().unfused) {
      const std::string plan = explain(step);
      EXPECT_NE(plan.find("elimination"), std::string::npos);
      EXPECT_EQ(plan.find("elimination"), plan.rfind("elimination")) << plan;
    }
    EXPECT_EQ(Y.T.to_host(), alone(start(0).to_host(), 3, -0.5));
    EXPECT_EQ(Y.q[0].to_host(), alone(start(3).to_host(), 1, 0.25));
    EXPECT_EQ(Y.q[1].to_host(), alone(start(4).to_host(), 2, 0.25));
    Values east, north;
    for (const auto& u : Y.u.to_host()) east.push_back(u[0]), north.push_back(u[1]);
    EXPECT_LT(scaled_error(east, alone(start(1).to_host(), 0, 1)), 1e-15);
    EXPECT_LT(scaled_error(north, alone(start(2).to_host(), 0, 2)), 1e-15);
  });

  const Two pair{start(0), start(1)};
  materialize(pair, alone.mixed(pair, 0.5, Two{1, 2.0}, Two{3.0, 4}));
  EXPECT_EQ(pair.first.to_host(), alone(start(0).to_host(), 1, 3));
  EXPECT_EQ(pair.second.to_host(), alone(start(1).to_host(), 2, 4));
  // A struct of nothing but numbers, in which a 0 stands for a vector.
  const Two flow{start(0), make_field<Physical12>(grid, centers)};
  materialize(flow, alone.mixed(flow, 0.5, Two{1.0, 0}, Two{3.0, Physical12<double>{0, 2}}));
  EXPECT_EQ(flow.first.to_host(), pair.first.to_host());
  EXPECT_DOUBLE_EQ(flow.second.to_host().back()[1], alone(Values(std::size_t{columns} * cells), 0, 2).back());
  EXPECT_TRUE(alone.mixed(std::vector<Field<Grid<double>, Centers>>{}, 0.5, 1.0, 2.0).empty());
}

TEST_P(DiffusionPrograms, RunsOnAViewInALoopUnderAMask) {
  const Alone alone(device);
  const auto dt = make_parameter(alone.grid, 0.5);
  const auto wet =
      make_field<bool>(alone.grid, surface).fill([](const Position& p) { return p.column != 1; });
  const Values start = wavy(alone.grid, centers, 0).to_host();
  Values want = alone(start, 3, -0.5, 4), K = alone.K.to_host();
  for (int k = 0; k < cells; ++k) {
    want[cells + k] = start[cells + k];
    K[cells + k] = -1;
  }
  alone.K.from_host(K);
  fused_and_unfused([&] {
    const auto memory = make_field(alone.grid, centers).from_host(start);
    const auto array = array_of(memory);
    const auto x = make_view(alone.grid, centers, array.data, array.strides);
    materialize(when(wet, repeat(4, into(x) = alone.mixed(x, dt, 3.0, -0.5))));
    EXPECT_LT(scaled_error(x.to_host(), want), 1e-15);
  });
}

TEST_P(DiffusionPrograms, TakesEachPointOfAnExtraAxisAlone) {
  const Alone alone(device);
  const ExtraAxis bins(11);
  const auto value = [](int point, const Position& p) {
    return std::sin(point + p.level + 0.1 * static_cast<double>(p.column));
  };
  const auto x =
      make_field(alone.grid, centers, bins).fill([&](const Position& p) { return value(p.point, p); });
  const auto index = axis_index(alone.grid, bins);
  // With a step for each point, the elimination has the axis too.
  materialize(x, alone.mixed(x, 0.5 * index, 3.0, 0.25 * index));
  const Values all = x.to_host();
  for (int point = 0; point < bins.count(); ++point) {
    Values got;
    for (int column = 0; column < columns; ++column) {
      const auto first = all.begin() + (column * bins.count() + point) * cells;
      got.insert(got.end(), first, first + cells);
    }
    const auto start =
        make_field(alone.grid, centers).fill([&](const Position& p) { return value(point, p); });
    EXPECT_LT(scaled_error(got, alone(start.to_host(), 3, 0.25 * point, 1, 0.5 * point)), 1e-15) << point;
  }
}

TEST_P(DiffusionPrograms, FloatOverTerrainOnActiveLevelsWithAnExtraAxis) {
  const Values z{0, 1, 3, 4, 8, 10, 16};
  const int levels = 6, last = 4;
  const double dt = 8, outside = 3, flux = -0.25;
  std::vector<Ground> ground;
  ground.reserve(columns);
  for (int column = 0; column < columns; ++column) ground.push_back({2.0 * column, {0.25 * column, -0.5}});
  const Grid<float, Terrain> whole(Columns(columns), Levels(z), ground, device);
  const auto first = make_field<int>(whole, surface).fill([](const Position& p) { return int(p.column); });
  const auto grid = with_active_levels(whole, first, last);
  const ExtraAxis bins(19);
  const auto start = [](int point, int level) { return 1.0 + (3 * point + 5 * level) % 7; };
  fused_and_unfused([&] {
    const auto x =
        make_field(whole, centers, bins).fill([&](const Position& p) { return start(p.point, p.level); });
    const auto wet = on_grid(grid, x);
    materialize(wet,
                diffuse_z(wet, axis_index(grid, bins), dt, bottom(set_value(outside)), top(set_flux(flux))));
    const auto got = x.to_host();
    for (int column = 0; column < columns; ++column) {
      for (int point = 0; point < bins.count(); ++point) {
        Column plain{.dt = dt, .lower = outside, .upper = flux};
        for (int k = column; k <= last + 1; ++k) {
          const double slope = std::hypot(0.25 * column, 0.5) * (1 - z[k] / z.back());
          plain.K.push_back(point * (1 + slope * slope));
          if (k > last) break;
          plain.dz.push_back((z[k + 1] - z[k]) * (1 - 2 * column / z.back()));
          plain.rho.push_back(1);
          plain.x.push_back(start(point, k));
        }
        // A Robin condition whose conductance dwarfs the cell's holds the value.
        plain.conductance = 1e30;
        const Values want = plain_step(plain, Ends::robin_and_flux).y;
        for (int k = 0; k < levels; ++k) {
          const double expected = k >= column && k <= last ? want[k - column] : start(point, k);
          ASSERT_NEAR(got[(column * bins.count() + point) * levels + k] / expected, 1,
                      4 * std::numeric_limits<float>::epsilon())
              << column << ", point " << point << ", level " << k;
        }
      }
    }
  });
}

TEST_P(DiffusionPrograms, RefusesBadNumbersAndShapes) {
  const Alone alone(device);
  const auto x = wavy(alone.grid, centers, 0);
  const auto mixed = [&](double K, double dt, double rho, double g) {
    return
        [=] { return diffuse_z(x, K, dt, with_density(rho), bottom(zero_gradient), top(set_robin(g, 0))); };
  };
  for (const double bad : {-1.0, std::nan("")}) {
    EXPECT_TRUE(throws_with(mixed(bad, 1, 1, 1), "the diffusivity must be at least 0"));
    EXPECT_TRUE(throws_with(mixed(1, bad, 1, 1), "the step must be finite and at least 0"));
    EXPECT_TRUE(throws_with(mixed(1, 1, bad, 1), "the density must be finite and at least 0"));
    EXPECT_TRUE(throws_with(mixed(1, 1, 1, bad), "the conductance must be at least 0"));
  }
  EXPECT_TRUE(throws_with(mixed(1, INFINITY, 1, 1), "but is inf"));
  const auto u = make_field<Physical12>(alone.grid, centers);
  EXPECT_TRUE(throws_with([&] { return alone.mixed(u, 0.5, 1.0, 0.0); }, "must be a vector, or 0"));
  EXPECT_TRUE(
      throws_with([&] { return alone.mixed(Two{x, u}, 0.5, Two{1.0, 1}, 0.0); }, "must be a vector, or 0"));
  EXPECT_TRUE(throws_with([&] { return diffuse_z(std::vector{x, x}, 1, 1, set_value(std::vector{1.0})); },
                          "a list of 2"));
  const Alone other(device);
  EXPECT_TRUE(throws_with([&] { return other.mixed(x, 0.5, 1.0, 0.0); }, "grid"));
}

}  // namespace
}  // namespace fuse::testing
