// Host only
// Not in a short build
// Thousands of seeded systems, many of them singular or unstable, that are solved variable by variable.
#include <numbers>

#include "implicit/hard_columns.hpp"

namespace fuse::testing {
namespace {

template <class Real>
class HardBlocks : public ::testing::Test {};
using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(HardBlocks, Precisions);

TYPED_TEST(HardBlocks, SubstitutionIsRightOrReported) {
  for (const int levels : {2, 12}) {
    expect_blocks_right_or_reported<TypeParam>(cpu(), levels, 500, {-1, 1}, {}, 0, [](const auto& hard) {
      return Two{hard.template block<-1, 1>(centers, centers), zero};
    });
  }
}

TYPED_TEST(HardBlocks, AComplementOfADiagonalIsRightOrReported) {
  for (const int levels : {2, 12}) {
    expect_blocks_right_or_reported<TypeParam>(cpu(), levels, 500, {0, 0}, {0, 1}, 0, [](const auto& hard) {
      return Two{hard.template block<0, 0>(centers, centers),
                 hard.template block<0, 1>(centers, faces, 0, 1)};
    });
  }
}

TYPED_TEST(HardBlocks, AComplementOfTheIdentityIsRightOrReported) {
  for (const double multiple : {-1.0, 0x1p-20}) {
    for (const int levels : {2, 12}) {
      expect_blocks_right_or_reported<TypeParam>(
          cpu(), levels, 500, {0, 0}, {0, 1}, multiple, [&](const auto& hard) {
            return Two{multiple * identity, hard.template block<0, 1>(centers, faces, 0, 1)};
          });
    }
  }
}

/// A step of sound between walls, in the types of the test above, so that it adds no kernel.
TYPED_TEST(HardBlocks, StiffWavesOnManyLevelsAreSolved) {
  using Real = TypeParam;
  for (const int levels : {10, 63, 200, 500}) {
    const Grid<Real> grid(Columns(7), uniform_levels(levels, 0, 1), cpu());
    const auto courant = [](const Position& at) { return static_cast<Real>(std::pow(10, at.column)); };
    const auto inside = [&](const Position& at) {
      return at.level > 0 && at.level < levels ? courant(at) : 0;
    };
    using ToCenters = BandRow<Real, 0, 1, Faces>;
    using ToFaces = BandRow<Real, -1, 0, Centers>;
    using Own = BandRow<Real, -1, 1, Faces>;
    const auto divergence = make_field<ToCenters>(grid, centers).fill([&](const Position& at) {
      return ToCenters{{-courant(at), courant(at)}};
    });
    const auto gradient = make_field<ToFaces>(grid, faces).fill([&](const Position& at) {
      return ToFaces{{-inside(at), inside(at)}};
    });
    const auto own = make_field<Own>(grid, faces).fill([](const Position&) { return Own{{0, 1, 0}}; });
    // The lowest mode, whose amplitudes follow from two equations.
    const double angle = std::numbers::pi / levels;
    const auto cosine = [&](int level) { return std::cos(angle * (level + 0.5)); };
    const Two right{make_field(grid, centers).fill([&](const Position& at) { return cosine(at.level); }),
                    make_field(grid, faces).fill([](const Position&) { return 0; })};
    const auto x = make_like(right);
    const auto chosen = make_field<bool>(grid, surface).fill([](const Position&) { return true; });
    const auto matrix = block_matrix(x, Two{Two{identity, divergence}, Two{gradient, own}});
    materialize(when(chosen, into(x) = solve(matrix, right)));
    const std::vector<Real> pressure = x.a.to_host(), wind = x.b.to_host();
    const double tolerance = levels * levels * std::numeric_limits<Real>::epsilon();
    for (int column = 0; column < 7; ++column) {
      const double turn = 2 * std::pow(10, column) * std::sin(angle / 2), kept = 1 / (1 + turn * turn);
      for (int level = 0; level < levels; ++level) {
        ASSERT_NEAR(pressure[column * levels + level], kept * cosine(level), tolerance) << levels;
        ASSERT_NEAR(wind[column * (levels + 1) + level] / (turn * kept), std::sin(angle * level), tolerance)
            << levels;
      }
    }
  }
}

}  // namespace
}  // namespace fuse::testing
