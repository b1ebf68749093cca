// Slow to compile
// A neighbour without weight does not reach a result, and a NaN that has weight does.
#include <algorithm>
#include <cmath>
#include <fuse/horizontal.hpp>
#include <fuse/reduce.hpp>
#include <limits>
#include <vector>

#include "support/devices.hpp"
#include "support/small_grid.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double spoilers[] = {not_a_number, infinity, -infinity};

FUSE_DEVICE_SUITE(Weightless);

TEST_P(Weightless, NeighboursDoNotReachAHeight) {
  const auto grid = small_grid(device, 1, 4);
  const auto x = make_field(grid, centers);
  const auto at = [&](double z) { return materialize(at_height(x, z)).to_host()[0]; };
  for (const double bad : spoilers) {
    x.from_host({bad, 3, bad, bad});
    EXPECT_EQ(at(1.5), 3);
    x.from_host({2, bad, bad, 5});
    EXPECT_EQ((Values{at(-infinity), at(0), at(0.5), at(3.5), at(9), at(infinity)}),
              (Values{2, 2, 2, 5, 5, 5}));
    EXPECT_FALSE(std::isfinite(at(0.75)));
  }
  EXPECT_TRUE(std::isnan(at(not_a_number)));
  EXPECT_EQ((Values{at(1.5), at(2), at(3)}), Values(3, -infinity));
  x.from_host({-0x1p1023, 0x1p1023, 0, 0});
  EXPECT_EQ(at(1.25), 0x1p1022);
}

TEST_P(Weightless, LayersOfNoThicknessCountForNothing) {
  const auto stored = small_grid(device, 1, 4);
  const auto grid = with_thickness(make_field(stored, centers).from_host({2, 0, 4, 0}));
  const auto x = make_field(stored, centers);
  const auto on_faces = on_grid(grid, make_field(stored, faces).from_host({1, 5, 5, 13, 13}));
  const auto mean = make_field(stored, faces);
  const auto total = make_field(stored, surface);
  for (const double bad : {not_a_number, infinity, 1e308}) {
    x.from_host({0x1p-99, bad, 0x1p-98, bad});
    materialize(into(on_grid(grid, mean)) =
                    to_faces(on_grid(grid, x), weight(thickness(grid, centers)), set_value(0)),
                into(on_grid(grid, total)) = integrate_z(on_grid(grid, x)));
    EXPECT_EQ(mean.to_host(), (Values{0, 0x1p-99, 0x1p-98, 0x1p-98, 0}));
    EXPECT_EQ(total.to_host()[0], 10 * 0x1p-99);
    EXPECT_EQ(reduce(integral(on_grid(grid, x))), 10 * 0x1p-99);
  }
  for (const auto& [z, want] : {std::pair{1.0, 3.0}, {2, 5}, {4, 9}, {6, 13}, {7, 13}})
    EXPECT_EQ(materialize(at_height(on_faces, z)).to_host()[0], want) << z;
}

TEST_P(Weightless, ComponentsOfVectorsAndEntriesOfTablesAreLeftOut) {
  const auto grid = small_grid(device, 1, 2);
  const auto q = make_field(grid, faces).from_host({0, 2, 0});
  const auto index = make_field(grid, centers).from_host({1, 3});
  for (const double bad : spoilers) {
    const auto u = make_field<Physical12>(grid, faces).from_host({{bad, 1}, {3, 4}, {1, bad}});
    for (const auto& mean : materialize(to_centers(u, weight(q))).to_host())
      EXPECT_EQ((Values{mean[0], mean[1]}), (Values{3, 4}));
    const auto table = make_table(grid, {4}, {bad, 7.0, bad, 9.0});
    EXPECT_EQ(materialize(lookup(table, index)).to_host(), (Values{7, 9}));
  }
}

TEST_P(Weightless, FluxesIgnoreWhatNoFlowCarries) {
  const auto grid = small_grid(device, 1, 6);
  const auto x = make_field(grid, centers), y = make_field(grid, centers);
  const auto speed = make_field(grid, faces);
  const auto v = make_vector<Contravariant3>(speed);
  const auto closed = [](const auto& flux) { return component<3>(set_boundary(flux, zero_flux)); };
  // Each flux at one face. The last three take the flow for their antidiffusive flux.
  const auto fluxes_at = [&](int face) {
    const std::vector f{make_like(speed), make_like(speed), make_like(speed), make_like(speed),
                        make_like(speed), make_like(speed), make_like(speed)};
    materialize(into(f[0]) = component<3>(upwind1(v, x, set_value(not_a_number))),
                into(f[1]) = closed(upwind3(v, x, first_order)),
                into(f[2]) = closed(van_leer(v, x, 0.5, slope::extrema, first_order)),
                into(f[3]) = closed(van_leer(v, x, 0.5, slope::harmonic, first_order)),
                into(f[4]) = closed(tvd(v, x, v, limiter::koren, first_order)),
                into(f[5]) = closed(boris_book(v, x, first_order)),
                into(f[6]) = closed(zalesak(v, x, y, first_order)));
    Values found(f.size());
    for (std::size_t index = 0; index < f.size(); ++index) found[index] = f[index].to_host()[face];
    return found;
  };
  for (const double bad : spoilers) {
    x.from_host(Values(6, bad));
    y.from_host(Values(6, bad));
    speed.from_host(Values(7, 0));
    for (int face = 0; face <= 6; ++face) EXPECT_EQ(fluxes_at(face), Values(7, 0)) << face;

    // A rising flow reads three cells around face 3, and the downwind side beyond them does not count.
    speed.from_host(Values(7, 1));
    x.from_host({bad, 1, 2, 3, bad, bad});
    const Values got = fluxes_at(3);
    EXPECT_EQ(Values(got.begin(), got.begin() + 5), (Values{2, 2.5, 2.25, 2.25, 1}));
    EXPECT_EQ(fluxes_at(4)[0], 3);
  }
  y.from_host({0, 1, 2, 3, 4, 5});
  for (const int cell : {1, 2, 3}) {
    for (const double side : {1, -1}) {
      Values values{0, side, 2 * side, 3 * side, 4 * side, 5 * side};
      values[cell] = not_a_number;
      x.from_host(values);
      const Values got = fluxes_at(3);
      EXPECT_TRUE(std::all_of(got.begin() + 1, got.end(), [](double flux) { return std::isnan(flux); }))
          << cell;
    }
  }
}

TEST_P(Weightless, CopiesThatANodeLacksDoNotSpoilAnInfinity) {
  const Grid<double> grid(periodic_box({{2, 2}, 3, {1, 1}}), uniform_levels(1, 0, 1), device);
  const auto x = make_field(grid, centers).fill([](const Position&) { return -infinity; });
  EXPECT_EQ(materialize(dss(x)).to_host(), x.to_host());
}

}  // namespace
}  // namespace fuse::testing
