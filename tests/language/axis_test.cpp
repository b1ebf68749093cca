// Fields with an extra axis, which kernels work through in chunks.
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "language/column_cases.hpp"
#include "operators/own_operators.hpp"
#include "support/scaled_error.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using plain::By;
using P = ActiveColumn;

/// Around the chunks of 8 points in double and 16 in float.
constexpr std::array lengths = {1, 7, 8, 9, 16, 17, 37};

struct RunningSum {
  template <class T>
  FUSE_HD void operator()(ColumnView<T> sums, ColumnView<const T> x, ColumnView<const T> weight,
                          T total) const {
    for (int k = 0; k < x.size(); ++k) sums[k] = total += weight[k] * x[k];
  }
};

template <class G, class On>
void expect_operators(const ActiveColumns<G>& in, const On& grid) {
  const auto a = in.field(grid, centers, &P::a_c, in.axis), q = in.field(grid, centers, &P::q_c, in.axis);
  const auto v = make_vector<Contravariant3>(in.field(grid, faces, &P::w_f, in.axis));
  const auto start = in.bottom_value(grid, in.axis);
  const auto dz = thickness(grid, centers);
  ColumnCases is(in);
  const PlainLoop total = is.summed(FUSE_PLAIN(p.q_c));
  const PlainLoop sweep = FUSE_PLAIN(P::sweep(p.faces, false, p.a_c, p.bc_bottom));
  const auto swept = scan(faces, downward, Fading{}, a, start);
  const auto sums = is.output(
      "plain loop", centers, FUSE_PLAIN(P::sweep(p.cells, true, p.a_c * p.dz_c, p.bc_bottom, 1)), 0, in.axis);
  is.run(
      is("share", q / axis_sum(q), FUSE_PLAIN(p.q_c / total(p))),
      is("index", axis_index(grid, in.axis) * dz, FUSE_PLAIN(1.0 * p.point * p.dz_c)),
      is("transport", div_z(upwind1(v, a, bottom(set_value(start)), top(set_value(2)))),
         FUSE_PLAIN(p.div_f2c(p.upwind1(p.w_f, p.a_c, {By::value, p.bc_bottom}, {By::value, 2})))),
      is("sum with open ends", div_z(axis_sum(grad_z(a)), zero_flux),
         is.summed(FUSE_PLAIN(p.div_f2c(p.g33_f * p.grad_c2f(p.a_c, {}, {}), {By::value}, {By::value})))),
      is("scan", swept, sweep), is("sum of scans", axis_sum(swept), is.summed(sweep)),
      is("search", at_level(a, column_argmax(a)), FUSE_PLAIN({p.a_c.max()})),
      is("sum at the surface", axis_sum(integrate_z(a)), is.summed(FUSE_PLAIN({(p.a_c * p.dz_c).sum()})), 0),
      for_each_column(RunningSum{}, out(on_grid(grid, sums)), a, dz, start));
}

FUSE_DEVICE_SUITE(Axis);

TEST_P(Axis, PassesThroughOperatorsInFloat) {
  for (const int points : lengths) {
    const ActiveColumns<Grid<float>> in(device, points, false);
    expect_operators(in, in.box);
  }
}

TEST_P(Axis, PassesThroughOperatorsOnActiveLevels) {
  for (const int points : lengths) {
    const ActiveColumns<Grid<double, Terrain>> in(device, points);
    expect_operators(in, in.active_grid());
  }
}

double bin_value(const Position& at) { return ramp(at.column, at.level) + 3 * at.point; }

auto bins(const Grid<double>& grid, int points, const char* name = "bins") {
  return make_field(grid, centers, ExtraAxis(points), name).fill(bin_value);
}

/// The sum of `bin_value` over the axis.
double bin_total(std::int64_t column, int k, int points) {
  return points * (ramp(column, k) + 1.5 * (points - 1));
}

template <class F, class Function>
double error_of(const F& field, const Function& value) {
  return scaled_error(field.to_host(), make_like(field).fill(value).to_host());
}

TEST_P(Axis, KeepsAllLevelsOfAPointTogetherOnTheHost) {
  const auto x = bins(small_grid(device, 2, 2), 3);
  const std::vector<double> want{1, 2, 4, 5, 7, 8, 201, 202, 204, 205, 207, 208};
  EXPECT_EQ(x.to_host(), want);
  EXPECT_EQ(make_like(x).from_host(want).to_host(), want);
  EXPECT_EQ(x.axis().count(), 3);
}

// The tallest columns run from device memory.
TEST_P(Axis, ReadsOldValuesTogetherAndMixesLengthsInOneKernel) {
  for (const int points : lengths) {
    const auto grid = small_grid(device, 5, points == 9 ? 3000 : 2 * points);
    fused_and_unfused([&] {
      const auto a = bins(grid, points, "a"), b = make_like(a), c = bins(grid, 11, "c");
      const auto before = kernels_launched();
      materialize(together(into(a) = 0, into(b) = a / axis_sum(a), into(c) = c / axis_sum(a)));
      EXPECT_EQ(kernels_launched() - before == 1, !detail::thread_options().unfused);
      const auto share = [&](const Position& at) {
        return bin_value(at) / bin_total(at.column, at.level, points);
      };
      EXPECT_EQ(a.to_host(), std::vector<double>(a.size()));
      EXPECT_LE(error_of(b, share), 1e-15) << points;
      EXPECT_LE(error_of(c, share), 1e-15) << points;
    });
  }
}

TEST_P(Axis, SubStepsBinsThatAreCoupledByTheirSum) {
  for (const int points : lengths) {
    const auto grid = small_grid(device, 7, 5);
    const auto passes = make_field<int>(grid, surface).fill([](const Position& at) {
      return static_cast<int>(at.column) - 2;
    });
    fused_and_unfused([&] {
      const auto n = bins(grid, points);
      const auto moved = make_field(grid, centers, "moved");
      const auto mean = axis_sum(n) / points;
      materialize(
          when(passes != 3, repeat(passes, together(into(n) += (mean - n) / 2, into(moved) += mean))));
      // Each pass halves a bin's distance from the mean.
      const auto made = [](const Position& at) {
        return at.column < 2 || at.column == 5 ? 0 : static_cast<int>(at.column) - 2;
      };
      const auto average = [&](const Position& at) {
        return bin_total(at.column, at.level, points) / points;
      };
      EXPECT_LE(error_of(n,
                         [&](const Position& at) {
                           return average(at) + std::ldexp(bin_value(at) - average(at), -made(at));
                         }),
                1e-15)
          << points;
      EXPECT_LE(error_of(moved, [&](const Position& at) { return made(at) * average(at); }), 1e-15) << points;
    });
  }
}

TEST_P(Axis, KeepsWhatAMaskChoseForALaterStatement) {
  const auto grid = small_grid(device, 2, 3);
  const auto second = make_field<bool>(grid, surface).from_host({false, true});
  fused_and_unfused([&] {
    const auto a = bins(grid, 9, "a"), b = make_like(a), c = make_like(a);
    materialize(in_order(when(second, into(a) += 1), together(into(a) += 1, into(b) = a),
                         when(second, repeat(2, into(a) += 1)), into(c) = a));
    EXPECT_EQ(error_of(b, [](const Position& at) { return bin_value(at) + at.column; }), 0);
    EXPECT_EQ(error_of(c, [](const Position& at) { return bin_value(at) + 1 + 3 * at.column; }), 0);
  });
}

TEST_P(Axis, StartsALoopFromTheOldValuesWithinTogether) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device, 3, 1);
    const auto a = make_field(grid, surface, ExtraAxis(2)).from_host({1, 2, 3, 4, 5, 6});
    const auto kind = make_field<int>(grid, surface).from_host({0, 1, 2});
    materialize(together(when(kind < 2, into(a) = 50), when(kind > 0, repeat(2, into(a) += 10))));
    EXPECT_EQ(a.to_host(), (std::vector<double>{50, 50, 23, 24, 25, 26}));
  });
}

TEST_P(Axis, IsCheckedAtEachPointAndNoFurther) {
  for (const int points : lengths) {
    const auto x = bins(small_grid(device, 3, 4), points);
    const auto inverse = make_like(x);
    const auto run = [&](double last, bool check_finite) {
      const ScopedOptions options(
          {.unfused = detail::thread_options().unfused, .check_finite = check_finite});
      x.fill([&](const Position& at) {
        return at.column == 1 && at.level == 2 && at.point == points - 1 ? last : 1;
      });
      materialize(into(inverse) = lazy(1 / x, "inverse"), require(x > 0, "a bin is empty"));
      synchronize(x.grid());
    };
    fused_and_unfused([&] {
      EXPECT_NO_THROW(run(1, true));
      EXPECT_TRUE(throws_with<KernelError>([&] { run(0, false); }, "a bin is empty in column 1 at level 2"));
      EXPECT_TRUE(
          throws_with<KernelError>([&] { run(no_value, true); }, "NaN or infinity in column 1 at level 2"));
    });
  }
}

TEST_P(Axis, RefusesBadInput) {
  const auto grid = small_grid(device, 2, 3);
  const auto a = bins(grid, 9, "a"), b = bins(grid, 9, "b"), other = bins(grid, 4);
  EXPECT_TRUE(throws_with([] { return ExtraAxis(0); }, "an extra axis has 1 to 16777216 points, not 0"));
  EXPECT_TRUE(throws_with([&] { return a + other; }, "one has 9 points, the other 4"));
  EXPECT_TRUE(throws_with([&] { return into(a) = other; }, "different extra axes"));
  EXPECT_TRUE(throws_with([&] { return a.from_host({1.0}); }, "2 columns of 3 x 9 points"));
  const ScopedOptions fused({});
  EXPECT_TRUE(throws_with([&] { materialize(together(repeat(2, into(a) += b), repeat(2, into(b) += a))); },
                          "needs the old values of 'a' in or after a loop, when they have been overwritten"));
  EXPECT_EQ(error_of(a, bin_value), 0);
}

}  // namespace
}  // namespace fuse::testing
