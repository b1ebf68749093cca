// Slow to compile
// The bounded schemes keep their bounds on random levels, winds and profiles, whatever the tracer's size.
#include <algorithm>
#include <cmath>
#include <vector>

#include "operators/bounded_transport.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

constexpr int columns = 24;

template <class Real>
Grid<Real, Terrain> hills(Dice& dice, int count, const Device& device) {
  const Levels levels = dice.levels(count);
  std::vector<Ground> ground(columns);
  for (Ground& each : ground)
    each = {dice.between(0, 0.5) * levels.top(), {dice.between(-1, 1), dice.between(-1, 1)}};
  return {Columns(columns), levels, ground, device};
}

template <AnyGrid G>
void expect_bounds(Dice& dice, const G& grid) {
  BoundedTransport(grid, grid).expect_bounds(dice);
}

FUSE_DEVICE_SUITE(BoundedSchemes);

TEST_P(BoundedSchemes, KeepTheirBoundsOverTerrainInFloat) {
  Dice dice(1);
  fused_and_unfused([&] {
    for (const int levels : {3, 4, 9, 33}) expect_bounds(dice, hills<float>(dice, levels, device));
  });
}

TEST_P(BoundedSchemes, KeepTheirBoundsInStretchedRings) {
  Dice dice(2);
  for (const int levels : {2, 3, 5, 8, 33})
    expect_bounds(dice, Grid<double, Periodic>(Columns(columns), dice.levels(levels), device));
}

// Each column has its own thicknesses and ends, widens at random, and may have as few as one cell.
TEST_P(BoundedSchemes, KeepTheirBoundsOnGeometryFromTheState) {
  Dice dice(3);
  for (const int levels : {4, 7, 20}) {
    const auto point = [&](std::int64_t /*column*/, int k) {
      return PointGeometry{.height = 1.0 * k, .thickness = 1, .frame = {{{dice.between(1, 3), 0}, {0, 1}}}};
    };
    const Grid<double, PerPoint> stored(Columns(columns), uniform_levels(levels, 0, levels), point, point,
                                        device);
    const auto first =
        make_field<int>(stored, surface).fill([&](const Position&) { return dice.below(levels / 2); });
    const auto last = make_field<int>(stored, surface).fill([&](const Position&) {
      return levels - 1 - dice.below(levels / 2 + 1);
    });
    const auto dz =
        make_field(stored, centers).fill([&](const Position&) { return std::exp2(dice.between(-2, 2)); });
    const auto active = with_active_levels(stored, first, last);
    BoundedTransport(stored, with_thickness(on_grid(active, dz))).expect_bounds(dice);
  }
}

TEST_P(BoundedSchemes, CommuteWithScalingByPowersOfTwo) {
  Dice dice(4);
  const auto terrain = hills<float>(dice, 17, device);
  BoundedTransport(terrain, terrain).expect_no_hidden_scale(dice, {-85, -23, 30, 120});
  const Grid<double, Periodic> ring(Columns(columns), dice.levels(17), device);
  BoundedTransport(ring, ring).expect_no_hidden_scale(dice, {-950, -47, 100, 1016});
}

/// Steps the tracer of `transport`, which starts between 0 and `size`, and checks that it stays there.
template <class Transport>
void expect_lasting_bounds(const Transport& transport, Bounded scheme, HighOrder high_order, double size) {
  const double rounding = 64 * std::numeric_limits<typename Transport::Real>::epsilon() * size;
  for (int step = 0; step < 40; ++step) {
    const auto values = transport.stepped(scheme, high_order);
    ASSERT_GE(std::ranges::min(values), -rounding) << "step " << step;
    ASSERT_LE(std::ranges::max(values), size + rounding) << "step " << step;
    transport.q.from_host(values);
  }
}

// The first column's flow rises and the third's sinks, and each carries the block out through a wall.
TEST_P(BoundedSchemes, CarryASmallBlockThroughGrowingLevelsAndOutOfTheColumn) {
  Dice dice(5);
  for (const double growth : {1.0, 1.1, 1.25}) {
    std::vector<double> edges{0};
    for (int k = 0; k < 12; ++k) edges.push_back(edges.back() + std::pow(growth, k));
    const Grid<float, Terrain> grid(Columns(3), Levels(edges), std::vector<Ground>(3), device);
    BoundedTransport transport(grid, grid);
    for (const Bounded scheme :
         {Bounded::extrema, Bounded::boris_book, Bounded::zalesak, Bounded::superbee}) {
      SCOPED_TRACE(static_cast<int>(scheme));
      transport.shuffle(dice, 0.5);
      transport.q.fill(
          [](const Position& at) { return at.column != 1 && at.level >= 3 && at.level < 8 ? 1e-6 : 0; });
      expect_lasting_bounds(transport, scheme, HighOrder::upwind3, 1e-6);
    }
  }
}

}  // namespace
}  // namespace fuse::testing
