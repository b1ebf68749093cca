// Fields and states: making them, their way to and from the host, and assigning them whole.
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

struct Drop {
  float radius;
  int count;
  friend bool operator==(const Drop&, const Drop&) = default;
};

struct Parcel {
  bool wet;
  double heat;
  Covariant12<double> wind;
  Drop drop;
  friend bool operator==(const Parcel&, const Parcel&) = default;
};

Parcel parcel_at(int column, int k) {
  return {(column + k) % 2 == 0, ramp(column, k), {1.0 * column, -1.0 * k}, {0.5F * k, column - k}};
}

template <class F, class Function>
void expect_round_trips(const F& field, const Function& value) {
  EXPECT_TRUE(holds(field, [](int, int) { return typename F::Value{}; }));
  field.fill([&](const Position& p) { return value(static_cast<int>(p.column), p.level); });
  EXPECT_TRUE(holds(field, value));
  EXPECT_TRUE(holds(make_like(field).from_host(table_like(field, value)), value));
}

FUSE_DEVICE_SUITE(Fields);

TEST_P(Fields, StartAtZeroAndKeepWhatTheHostGivesThem) {
  const auto grid = small_grid(device);
  const auto vector = [](int column, int k) { return Covariant12<double>{ramp(column, k), -0.1 * k}; };
  expect_round_trips(make_field(grid, centers), ramp);
  expect_round_trips(make_field(grid, faces), ramp);
  expect_round_trips(make_field(grid, surface), ramp);
  expect_round_trips(make_profile(grid, faces), ramp);
  expect_round_trips(make_field(small_grid<float>(device), centers), ramp);
  expect_round_trips(make_field<Covariant12>(grid, faces), vector);
  expect_round_trips(make_profile<Covariant12>(grid, centers), vector);
  expect_round_trips(make_field<int>(grid, centers),
                     [](int column, int k) { return std::numeric_limits<int>::max() - column * k; });
  expect_round_trips(make_field<bool>(grid, surface), [](int column, int) { return column % 2 == 1; });
  expect_round_trips(make_field<Parcel>(grid, centers), parcel_at);
}

TEST_P(Fields, KnowTheirSizesAndNames) {
  const auto grid = small_grid(device, 5, 11);
  EXPECT_EQ(make_field(grid, centers).size(), 55U);
  EXPECT_EQ(make_field(grid, faces).size(), 60U);
  EXPECT_EQ(make_field(grid, surface).size(), 5U);
  EXPECT_EQ(make_profile(grid, faces).size(), 12U);
  EXPECT_EQ(make_field(Grid<double, Periodic>(Columns(5), grid.levels(), device), faces).size(), 55U);
  EXPECT_EQ(make_field(grid, centers, "rho").name(), "rho");
  EXPECT_NE(make_field(grid, centers).name(), make_field(grid, centers).name());
}

TEST_P(Fields, AreHandlesWhoseAssignmentCopiesNoValues) {
  const auto a = ramp_field(small_grid(device));
  const auto old = make_like(a);
  auto b = old;
  b = a;
  b.fill([](const Position&) { return 7; });
  EXPECT_TRUE(holds_ramp(a, 0, 7));
  EXPECT_TRUE(holds_ramp(old, 0));
  EXPECT_EQ(kernels_launched(), 0);
}

TEST_P(Fields, RefuseTheWrongNumberOfValuesAndKeepTheirOwn) {
  const auto a = ramp_field(small_grid(device), "a");
  EXPECT_TRUE(throws_with([&] { return a.from_host(std::vector<double>(54)); },
                          "'a' has 55 values (5 columns of 11), but 54"));
  EXPECT_TRUE(holds_ramp(a, 1));
  const auto s = make_field(a.grid(), surface).from_host(std::array<float, 5>{0, 1, 2, 3, 4});
  EXPECT_TRUE(holds(s, [](int column, int) { return column; }));
}

template <class G>
void expect_positions(const G& grid, double ground) {
  const auto z = [](const Position& p) { return p.z; };
  // Faces at 0, 2 and 8 are squeezed between the ground and the top.
  const auto lifted = [&](double level) { return level + ground * (1 - level / 8); };
  EXPECT_EQ(make_field(grid, faces).fill(z).to_host(), (std::vector<double>{0, 2, 8, ground, lifted(2), 8}));
  EXPECT_EQ(make_field(grid, centers).fill(z).to_host(), (std::vector<double>{1, 5, lifted(1), lifted(5)}));
  EXPECT_EQ(make_field(grid, surface).fill(z).to_host(), (std::vector<double>{0, ground}));
  EXPECT_EQ(make_profile(grid, centers).fill(z).to_host(), (std::vector<double>{1, 5}));
  const auto angles = [](const Position& p) { return 1000 * p.latitude + p.longitude; };
  EXPECT_EQ(make_field(grid, surface).fill(angles).to_host(), (std::vector<double>{10'020, 30'040}));
}

TEST_P(Fields, AreFilledFromPositionsOnEveryKindOfGrid) {
  const Columns columns(
      std::vector<Site>{{.latitude = 10, .longitude = 20}, {.latitude = 30, .longitude = 40}});
  const Levels levels(std::vector<double>{0, 2, 8});
  const Grid<double, Terrain> terrain(columns, levels, columns.ground(std::vector<double>{0, 4}), device);
  expect_positions(Grid<double>(columns, levels, device), 0);
  expect_positions(terrain, 4);
  expect_positions(Grid<double, PerPoint>(terrain), 4);
}

FUSE_DEVICE_SUITE(Grids);

TEST_P(Grids, RefuseGeometryThatCannotBe) {
  constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
  const Levels levels = uniform_levels(4, 0, 8);
  const auto terrain = [&](const std::vector<Ground>& ground) {
    return [&, ground] { return Grid<double, Terrain>(Columns(2), levels, ground, device); };
  };
  EXPECT_TRUE(throws_with(terrain(std::vector<Ground>(3)), "3 values, but the grid has 2 columns"));
  EXPECT_TRUE(throws_with(terrain({{}, {.height = 8}}), "column 1 rises 8"));
  EXPECT_TRUE(throws_with(terrain({{.height = not_a_number}, {}}),
                          "column 0 has a height or slope that is not finite"));
  const auto per_point = [&](const PointGeometry& bad) {
    return [&, bad] {
      const auto at_center = [](std::int64_t, int) { return PointGeometry{}; };
      const auto at_face = [&](std::int64_t column, int k) {
        return column == 1 && k == 4 ? bad : PointGeometry{};
      };
      return Grid<double, PerPoint>(Columns(2), levels, at_center, at_face, device);
    };
  };
  EXPECT_TRUE(
      throws_with(per_point({.thickness = 0}), "face 4 in column 1 has a thickness that is not positive"));
  EXPECT_TRUE(throws_with(per_point({.height = not_a_number}), "not finite"));
  EXPECT_TRUE(throws_with(per_point({.frame = {{{0, 1}, {1, 0}}}}), "determinant"));
}

FUSE_DEVICE_SUITE(Records);

TEST_P(Records, LendTheirMembersForReadingAndWriting) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto parcels = make_field<Parcel>(grid, centers);
    parcels.from_host(table_like(parcels, parcel_at));
    const auto heat = member(parcels, &Parcel::heat);
    const auto count = member(member(parcels, &Parcel::drop), &Drop::count);
    const auto copy = make_like(parcels);
    materialize(
        in_order(into(heat) += count, into(member(parcels, &Parcel::wind)) = zero, into(copy) = parcels));
    EXPECT_TRUE(holds(copy, [](int column, int k) {
      Parcel parcel = parcel_at(column, k);
      parcel.heat += column - k;
      parcel.wind = {0, 0};
      return parcel;
    }));
    EXPECT_TRUE(throws_with([&] { materialize(into(heat) += count, into(copy) = parcels); }, "reads"));
  });
}

template <class Vapour, class Tracers>
struct Water {
  Vapour vapour;
  Tracers tracers;
};

template <class Mass, class Flux, class Moisture>
struct World {
  Mass mass;
  Flux flux;
  Moisture water;
};

using Scalars = Field<Grid<double>, Centers>;

auto make_world(const Device& device, int tracer_count) {
  const auto grid = small_grid(device);
  std::vector<Scalars> tracers;
  tracers.reserve(tracer_count);
  for (int index = 0; index < tracer_count; ++index)
    tracers.push_back(ramp_field(grid, "tracer", 10 + index));
  return World{ramp_field(grid, "mass", 1), ramp_field(grid, "flux", 2, faces),
               Water{ramp_field(grid, "vapour", 3), tracers}};
}

/// Each member reads others, so that assigning them one after another would show.
template <class State, class Flux>
auto tendency(const State& Y, const Flux& flux) {
  std::vector<decltype(2.0 * Y.mass)> tracers;
  for (auto tracer = Y.water.tracers.rbegin(); tracer != Y.water.tracers.rend(); ++tracer)
    tracers.push_back(2.0 * *tracer);
  return World{2.0 * Y.water.vapour, flux, Water{Y.mass, tracers}};
}

template <class State>
void expect_multiples(const State& Y, double mass, double flux, double vapour,
                      const std::vector<double>& tracers) {
  EXPECT_TRUE(holds_ramp(Y.mass, mass));
  EXPECT_TRUE(holds_ramp(Y.flux, flux));
  EXPECT_TRUE(holds_ramp(Y.water.vapour, vapour));
  ASSERT_EQ(Y.water.tracers.size(), tracers.size());
  for (std::size_t index = 0; index < tracers.size(); ++index)
    EXPECT_TRUE(holds_ramp(Y.water.tracers[index], tracers[index]));
}

FUSE_DEVICE_SUITE(States);

TEST_P(States, AreAssignedAtOnce) {
  fused_and_unfused([&] {
    const auto Y = make_world(device, 3);
    materialize(Y, tendency(Y, zero));
    expect_multiples(Y, 6, 0, 1, {24, 22, 20});
  });
}

TEST_P(States, AreIncrementedAndDecrementedAtOnce) {
  fused_and_unfused([&] {
    const auto Y = make_world(device, 2);
    materialize(into(Y) += tendency(Y, zero));
    expect_multiples(Y, 7, 2, 4, {32, 31});
    materialize(into(Y) -= tendency(Y, Y.flux));
    expect_multiples(Y, -1, 0, -3, {-30, -33});
  });
}

TEST_P(States, OfExpressionsMaterializeIntoNewFieldsInOneKernel) {
  for (const int count : {0, 1, 10}) {
    const auto Y = make_world(device, count);
    const auto before = kernels_launched();
    const auto made = materialize(tendency(Y, Y.flux));
    static_assert(std::is_same_v<decltype(made), decltype(Y)>);
    EXPECT_EQ(kernels_launched(), before + 1);
    materialize(Y, zero);
    std::vector<double> tracers(count);
    expect_multiples(Y, 0, 0, 0, tracers);
    for (int index = 0; index < count; ++index) tracers[index] = 2 * (9 + count - index);
    expect_multiples(made, 6, 2, 1, tracers);
  }
}

TEST_P(States, GiveTheirShapeToNewFieldsAndTakeANumber) {
  const auto Y = make_world(device, 2);
  const auto Yt = make_like(Y, "_t");
  expect_multiples(Yt, 0, 0, 0, {0, 0});
  EXPECT_EQ(Yt.water.vapour.name(), "vapour_t");
  materialize(Yt, 2.5);
  EXPECT_TRUE(holds_ramp(Yt.flux, 0, 2.5));
  EXPECT_TRUE(holds_ramp(Yt.water.tracers[1], 0, 2.5));
  expect_multiples(Y, 1, 2, 3, {10, 11});
}

TEST_P(States, RefuseListsOfAnotherLengthAndAFieldListedTwice) {
  const auto Y = make_world(device, 2);
  const std::vector<Scalars> one{Y.mass};
  const std::vector<Scalars> twice{Y.mass, Y.mass};
  EXPECT_TRUE(
      throws_with([&] { materialize(Y.water.tracers, one); }, "2 fields cannot be assigned a list of 1"));
  EXPECT_TRUE(throws_with([&] { materialize(twice, Y.water.tracers); }, "two statements write 'mass'"));
  expect_multiples(Y, 1, 2, 3, {10, 11});
}

}  // namespace
}  // namespace fuse::testing
