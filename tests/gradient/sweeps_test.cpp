// Both modes through folds, scans, plain loops, implicit diffusion, tables and networks.
// Not in a short build
#include "gradient/functions.hpp"
#include "gradient/gradient_grids.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Sweeps);

template <class G>
void expect_sweeps(const G& grid) {
  const auto x = seeded_field(grid, centers, "x"), y = seeded_field(grid, centers, "y");
  const auto f = seeded_field(grid, faces, "f");
  const auto s = seeded_field(grid, surface, "s");
  const auto parcel = make_record<Parcel>(s, 1 + s * s);
  EXPECT_TRUE(formulas_have_derivatives(
      all_of(x, y, f, s), scan(centers, upward, Fade{}, x), scan(faces, downward, Fade{}, x, s),
      scan(faces, upward, Fade{}, x, s), scan(centers, upward, Fade{}, f, s),
      scan(centers, downward, Fade{}, f), fold(downward, Fade{}, f, s),
      scan(faces, upward, Rise{}, zip(x, y), parcel), fold(downward, Rise{}, zip(x, 1.5), parcel),
      integrate_z(x * y, s) * at_top(x)));
}

TEST_P(Sweeps, FoldsAndScans) { expect_sweeps(stretched_grid(device)); }

TEST_P(Sweeps, OnActiveLevels) { expect_sweeps(partly_active(stretched_grid(device))); }

TEST_P(Sweeps, ImplicitDiffusion) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x"), rho = seeded_field(grid, centers, "rho");
  const auto kappa = seeded_field(grid, faces, "kappa");
  const auto b = seeded_field(grid, surface, "b"), speed = seeded_field(grid, surface, "speed");
  const auto dt = make_parameter(grid, 0.7);
  const auto step = diffuse_z_with_budget(x, kappa, dt, with_density(rho), bottom(set_flux(b)),
                                          top(set_exchange(speed, b)));
  EXPECT_TRUE(formulas_have_derivatives(all_of(x, rho, kappa, b, speed, dt), step.value, step.through_top,
                                        diffuse_z(x, kappa, dt, bottom(set_value(b)), top(set_flux(speed)))));
}

TEST_P(Sweeps, PlainLoops) {
  const auto grid = partly_active(stretched_grid(device));
  const auto water = seeded_field(grid, centers, "water"), capacity = seeded_field(grid, centers, "capacity");
  const auto runoff = seeded_field(grid, surface, "runoff");
  const auto share = make_parameter(grid, 0.3);
  EXPECT_TRUE(has_derivatives(for_each_column(Seep{}, inout(water), out(runoff), capacity * capacity, share),
                              all_of(water, capacity, share), all_of(water, runoff)));

  const std::vector tracers{water, capacity};
  const std::vector sources{runoff, seeded_field(grid, surface, "source")};
  EXPECT_TRUE(
      has_derivatives(for_each_column(Feed{}, inout(tracers), sources), all_of(tracers, sources), tracers));
  EXPECT_TRUE(has_derivatives<false>(
      for_each_column(Stir{}, inout(tracers), work_arrays(grid, centers, 2), 0.5), tracers, tracers));
}

std::vector<double> seeded_entries(int count) {
  std::vector<double> entries(count);
  for (int index = 0; index < count; ++index) entries[index] = std::sin(1.0 + 2.3 * index * index + count);
  return entries;
}

TEST_P(Sweeps, Tables) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x", 0, 3), y = seeded_field(grid, centers, "y", 0, 190);
  // The second has more entries than a column adds up by itself.
  const auto line = make_table(grid, {4}, seeded_entries(4));
  const auto sheet = make_table(grid, {4, 200}, seeded_entries(800));
  const auto fixed = make_table(grid, {4}, seeded_entries(4));
  const auto k = seeded_field(grid, centers, "k", 0, 190);
  EXPECT_TRUE(formulas_have_derivatives(all_of(x, line, sheet), lookup(line, x) * lookup(fixed, x),
                                        lookup(sheet, x, y) * lookup(sheet, 2, to_int(k)),
                                        pointwise(Convolve{})(line, x),
                                        scan(centers, upward, Filter{}, zip(line, x), 0)));
}

TEST_P(Sweeps, Networks) {
  const auto grid = stretched_grid(device, 4);
  const auto x = seeded_field(grid, centers, "x"), y = seeded_field(grid, centers, "y");
  const auto s = seeded_field(grid, surface, "s");
  const auto table = [&](auto... extents) {
    return make_table(grid, {extents...}, seeded_entries((extents * ...)));
  };
  const auto w1 = table(3, 2), w2 = table(2, 3), wide = table(3, 5), tall = table(5, 3);
  const auto b1 = table(3), b2 = table(2), b3 = table(5);
  const auto [a, b] = make_network(dense_layer<3>(w1, b1, activation::Tanh{}),
                                   dense_layer<2>(w2, b2, activation::Sigmoid{}))(x, y);
  const auto [c, d] = make_network(dense_layer<3>(wide, b1, activation::Tanh{}), dense_layer(tall, b3))
                          .of_column(x, s)
                          .at(centers, surface);
  EXPECT_TRUE(formulas_have_derivatives(all_of(x, y, s, w1, w2, wide, tall, b1, b2, b3), a * b, c, d));
}

}  // namespace
}  // namespace fuse::testing
