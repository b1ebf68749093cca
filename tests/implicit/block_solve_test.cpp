// A block-tridiagonal solve on both devices, with one variable on centres and one on faces.
#include "implicit/systems.hpp"
#include "implicit/variables.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

double staggered_error(const Device& device, int levels, const std::vector<Span>& spans,
                       bool singular = false) {
  Systems<double> systems(device, levels, spans);
  const auto grid = systems.active_grid();
  const auto on = [&](const auto& field) { return on_grid(grid, field); };
  const auto aa = systems.band<-1, 1>(centers, centers, 6);
  const auto ab = systems.band<0, 1>(centers, faces, 0);
  const auto ba = systems.band<-1, 0>(faces, centers, 0);
  const auto bb = systems.band<-1, 1>(faces, faces, 6);
  if (singular) {
    auto rows = bb.to_host();
    rows.back()[1] = not_a_number;
    bb.from_host(rows);
  }
  const Two right{systems.values(centers), systems.values(faces)};
  const auto x = on(make_like(right));
  materialize(x, solve(block_matrix(x, Two{Two{on(aa), on(ab)}, Two{on(ba), on(bb)}}), on(right)));
  return systems.error({{aa, ab}, {ba, bb}}, {right.a, right.b}, {x.a, x.b});
}

FUSE_DEVICE_SUITE(BlockSolve);

TEST_P(BlockSolve, MatchesDenseEliminationAtEveryLevelCount) {
  fused_and_unfused([&] {
    for (const int levels : level_counts_and({137}))
      EXPECT_LE(staggered_error(device, levels, whole_columns(levels)), 1e-14) << levels;
  });
  EXPECT_LE(staggered_error(device, 1000, whole_columns(1000, 1)), 1e-14);
}

TEST_P(BlockSolve, KeepsToEveryActiveRange) { EXPECT_LE(staggered_error(device, 19, every_span(19)), 1e-14); }

TEST_P(BlockSolve, ReportsABadPivotWithItsColumn) {
  EXPECT_TRUE(throws_with<KernelError>([&] { return staggered_error(device, 12, whole_columns(12), true); },
                                       "in column 2"));
}

}  // namespace
}  // namespace fuse::testing
