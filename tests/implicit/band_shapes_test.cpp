// Host only
// Solves with bands of each shape, and with vectors on the right.
#include "implicit/systems.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

template <int First, int Last, Precision Real, LevelLocation L>
void expect_band_solved(L location, double tolerance) {
  const auto check = [&](int levels, const std::vector<Span>& spans) {
    Systems<Real> systems(cpu(), levels, spans);
    const auto grid = systems.active_grid();
    const auto matrix = systems.template band<First, Last>(location, location, Last - First + 1.5);
    const auto right = systems.values(location);
    const auto x = make_field(grid, location);
    materialize(x, solve(on_grid(grid, matrix), on_grid(grid, right)));
    EXPECT_LE(systems.error({{matrix}}, {right}, {x}), tolerance) << levels << " levels";
  };
  for (const int levels : level_counts_and({137})) check(levels, whole_columns(levels));
  check(19, every_span(19));
}

TEST(BandShapes, Diagonal) { expect_band_solved<0, 0, double>(centers, 1e-14); }
TEST(BandShapes, LowerBidiagonal) { expect_band_solved<-1, 0, double>(faces, 1e-14); }
TEST(BandShapes, UpperBidiagonal) { expect_band_solved<0, 1, double>(centers, 1e-14); }
TEST(BandShapes, PentadiagonalInFloat) { expect_band_solved<-2, 2, float>(centers, 2e-6); }
TEST(BandShapes, WideAndLopsided) { expect_band_solved<-3, 1, double>(faces, 1e-14); }

TEST(BandShapes, AVectorIsSolvedByComponents) {
  Systems<double> systems(cpu(), 23, whole_columns(23));
  const auto matrix = systems.band<-1, 1>(centers, centers, 3.5);
  const auto a = systems.values(centers), b = systems.values(centers), x = make_like(a), y = make_like(a);
  const auto wind = lazy(solve(matrix, make_vector<Covariant12>(a, b)));
  materialize(into(x) = component<1>(wind), into(y) = component<2>(wind));
  EXPECT_LE(systems.error({{matrix, {}}, {{}, matrix}}, {a, b}, {x, y}), 1e-14);
}

TEST(BandShapes, AZeroOnADiagonalIsReported) {
  const Grid<double> grid(Columns(3), uniform_levels(2, 0, 1), cpu());
  const auto d = make_field(grid, centers).from_host({1, 1, 1, 1, 1, 0});
  EXPECT_TRUE(
      throws_with<KernelError>([&] { return materialize(solve(diagonal(d), d)).to_host(); }, "column 2"));
  EXPECT_TRUE(throws_with([&] { return solve(0 * identity, d); }, "identity is zero"));
}

}  // namespace
}  // namespace fuse::testing
