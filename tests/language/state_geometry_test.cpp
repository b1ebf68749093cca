// Grids whose thicknesses or heights come from fields.
#include <vector>

#include "language/column_cases.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using plain::By;
using P = ActiveColumn;

template <class G, class Layered>
void expect_geometry(const ActiveColumns<G>& in, const Layered& grid) {
  const auto a = in.field(grid, centers, &P::a_c);
  ColumnCases is(in);
  is.run(is("face height", height(grid, faces), FUSE_PLAIN(p.z_f)),
         is("height", height(grid, centers), FUSE_PLAIN(p.z_c)),
         is("face thickness", thickness(grid, faces), FUSE_PLAIN(p.dz_f)),
         is("jacobian", jacobian(grid, centers), FUSE_PLAIN(p.J_c)),
         is("integral", integrate_z(a), FUSE_PLAIN({(p.a_c * p.dz_c).sum()}), 0),
         is("diffusion", div_z(grad_z(a), bottom(zero_flux), top(set_value(2))),
            FUSE_PLAIN(p.div_f2c(p.g33_f * p.grad_c2f(p.a_c, {}, {}), {By::value},
                                 {By::value, 2 / p.dz_c[p.cells - 1]}))));
}

FUSE_DEVICE_SUITE(StateGeometry);

TEST_P(StateGeometry, StacksThicknessesOnAGivenGroundInFloat) {
  ActiveColumns<Grid<float>> in(device, 1, false);
  in.change_each([](P& p) { p.set_thickness(2.0 * p.q_c, p.bc_bottom); });
  expect_geometry(in, with_thickness(2 * in.field(in.box, centers, &P::q_c), in.bottom_value(in.box)));
}

TEST_P(StateGeometry, KeepsTheLowestActiveFaceOverTerrain) {
  ActiveColumns<Grid<double, Terrain>> in(device);
  in.change_each([](P& p) { p.set_thickness(p.q_c, p.z_f[0]); });
  expect_geometry(in, with_thickness(in.field(in.active_grid(), centers, &P::q_c)));
}

TEST_P(StateGeometry, TakesTheHeightsOfFacesOnAGridStoredPerPoint) {
  ActiveColumns<Grid<double, PerPoint>> in(device);
  in.change_each([](P& p) { p.set_thickness(p.q_c, p.bc_bottom); });
  expect_geometry(in, with_heights(in.field(in.active_grid(), faces, &P::z_f)));
}

TEST_P(StateGeometry, FollowsItsFieldsAndCanBeNarrowed) {
  const auto box = small_grid(device, 3, 4);
  fused_and_unfused([&] {
    const auto dz = ramp_field(box, "dz");
    const auto grid = with_thickness(dz, 10);
    const auto middle = with_active_levels(grid, 1, 2);
    const auto lid = lazy(at_top(height(grid, faces)));
    const auto before = make_field(box, surface), lids = make_like(before), inner = make_like(before),
               old = make_like(before);
    const auto between = make_field(box, faces);
    materialize(in_order(into(before) = lid, repeat(2, in_order(into(dz) += 1, into(lids) += lid)),
                         into(inner) = at_top(height(middle, faces)),
                         into(between) = thickness(middle, faces),
                         into(old) = on_grid(middle, integrate_z(dz))));
    const auto stack = [](int column, int cells) {
      double total = 10;
      for (int k = 0; k < cells; ++k) total += ramp(column, k);
      return total;
    };
    EXPECT_TRUE(holds(before, [&](int column, int /*k*/) { return stack(column, 4); }));
    EXPECT_TRUE(holds(lids, [&](int column, int /*k*/) { return 2 * stack(column, 4) + 4 + 8; }));
    EXPECT_TRUE(holds(inner, [&](int column, int /*k*/) { return stack(column, 3) + 6; }));
    // An expression keeps the levels and thicknesses of its own grid.
    EXPECT_TRUE(holds(old, [&](int column, int /*k*/) { return stack(column, 4) - 10 + 8; }));
    EXPECT_TRUE(holds(between, [](int column, int k) {
      return k % 4 == 0 ? 0 : 2 + (ramp(column, k < 3 ? 1 : 2) + ramp(column, k > 1 ? 2 : 1)) / 2;
    }));
  });
}

TEST_P(StateGeometry, RefusesValuesOfOtherGrids) {
  const auto dz = ramp_field(small_grid(device));
  const auto elsewhere = make_field(small_grid(device, 2), surface);
  EXPECT_TRUE(throws_with([&] { return with_thickness(dz, elsewhere); }, "different grids"));
  EXPECT_TRUE(throws_with([&] { return on_grid(with_thickness(dz), dz) + on_grid(with_thickness(dz), dz); },
                          "derive the grid once"));
}

TEST_P(StateGeometry, ReportsHeightsThatFallAndThicknessesBelowZero) {
  const auto box = small_grid(device, 2, 3);
  const auto z = make_field(box, faces);
  const auto dz = make_field(box, centers);
  const auto lid = [](const auto& grid) { return materialize(at_top(height(grid, faces))).to_host(); };
  fused_and_unfused([&] {
    EXPECT_EQ(lid(with_heights(z.from_host({0, 1, 1, 4, -3, -3, -3, -3}))), (std::vector<double>{4, -3}));
    EXPECT_EQ(lid(with_thickness(dz.from_host({1, 0, 2, 0, 0, 0}))), (std::vector<double>{3, 0}));
    for (const double bad : {-1e-300, double{NAN}, double{INFINITY}}) {
      EXPECT_TRUE(throws_with<KernelError>(
          [&] { return lid(with_heights(z.from_host({0, 1, 2, 3, -1, 0, bad, 3}))); },
          "does not in column 1 at level 2"));
      EXPECT_TRUE(
          throws_with<KernelError>([&] { return lid(with_thickness(dz.from_host({1, 1, 1, 1, 1, bad}))); },
                                   "negative or not finite in column 1 at level 2"));
    }
    const auto lids = make_field(box, surface);
    materialize(when(at_top(dz) == 1, into(lids) = at_top(height(with_thickness(dz), faces))));
    EXPECT_EQ(lids.to_host(), (std::vector<double>{3, 0})) << "a masked column is not checked";
  });
  const auto falling = [](std::int64_t /*column*/, int k) { return PointGeometry{.height = -1.0 * k}; };
  EXPECT_TRUE(
      throws_with([&] { return Grid<double, PerPoint>(Columns(1), box.levels(), falling, falling, device); },
                  "centre 1 in column 0 has a height below"));
}

TEST_P(StateGeometry, GivesFillTheHeightsThatItHasThen) {
  const auto box = small_grid(device, 1, 3);
  const auto dz = make_field(box, centers).from_host({NAN, 2, 6});
  const auto grid = with_thickness(on_grid(with_active_levels(box, 1, 2), dz), 10);
  const auto z = [](const Position& p) { return p.z; };
  EXPECT_EQ(make_field(grid, centers).fill(z).to_host(), (std::vector<double>{0.5, 11, 15}));
  EXPECT_EQ(make_field(grid, surface).fill(z).to_host(), std::vector<double>{10});
}

}  // namespace
}  // namespace fuse::testing
