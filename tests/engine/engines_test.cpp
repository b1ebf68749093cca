// Specialised kernels: the forms that the generator gives them, what makes a new one, and when fuse
// interprets.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;

class Engines : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (const std::string cause = detail::why_no_compiler(); !cause.empty()) GTEST_SKIP() << cause;
  }

  /// Its cells are 2 thick.
  template <class Real = double, class Order = LevelsFastest>
  [[nodiscard]] Grid<Real, Flat, Order> grid_of(int columns, int levels) const {
    return {Columns(columns), uniform_levels(levels, 0, 2 * levels), device};
  }
};
INSTANTIATE_TEST_SUITE_P(, Engines, ::testing::Values("cuda"),
                         [](const auto& /*parameter*/) { return "cuda"; });

Values waves(int count, double frequency) {
  Values values(count);
  for (int index = 0; index < count; ++index) values[index] = std::sin(1 + frequency * index);
  return values;
}

/// A stencil of a lazy value, a sweep and a value of the whole column, in place and under a mask.
template <class X, class Mask>
auto smoothing(const X& x, const Mask& wanted, double dt) {
  const auto square = lazy(x * x);
  return when(wanted != 0, into(x) += dt * div_z(grad_z(square), zero_flux) +
                                      column_sum(x) * to_centers(integrate_z(upward, square)));
}

Values plain_smoothing(const Values& x, const std::vector<int>& wanted, double dt) {
  Values result = x;
  const int levels = static_cast<int>(x.size() / wanted.size());
  for (int column = 0; column < std::ssize(wanted); ++column) {
    const auto square = [&](int k) { return std::pow(x[column * levels + std::clamp(k, 0, levels - 1)], 2); };
    double sum = 0, below = 0;
    for (int k = 0; k < levels; ++k) sum += x[column * levels + k];
    for (int k = 0; wanted[column] != 0 && k < levels; ++k) {
      result[column * levels + k] +=
          dt * (square(k - 1) - 2 * square(k) + square(k + 1)) / 4 + sum * (below + square(k));
      below += 2 * square(k);
    }
  }
  return result;
}

/// `form` is a piece of the source that only the wanted form of kernel has.
template <class G>
void expect_smoothing(const G& grid, int levels, Mapping mapping, const std::string& form) {
  SCOPED_TRACE(form);
  const ScopedOptions options({.mapping = mapping, .engine = Engine::specialised_only});
  std::vector<int> wanted(grid.columns().count());
  for (int column = 0; column < std::ssize(wanted); ++column) wanted[column] = column % 3 == 1 ? 0 : 1;
  const Values start = waves(static_cast<int>(wanted.size()) * levels, 0.7);
  const auto x = make_field(grid, centers).from_host(start);
  const auto work = smoothing(x, make_field<int>(grid, surface).from_host(wanted), 0.3);
  materialize(work);
  EXPECT_LE(scaled_error(x.to_host(), plain_smoothing(start, wanted, 0.3)), 1e-12);
  const std::string source = explain_source(work).at(0);
  EXPECT_NE(source.find(form), std::string::npos) << source;
}

TEST_P(Engines, MatchAPlainLoopInEveryFormOfKernel) {
  constexpr Mapping by_levels = Mapping::levels_across_lanes, by_columns = Mapping::columns_across_lanes;
  expect_smoothing(grid_of(37, 7), 7, by_levels, ".lanes = 4,");
  expect_smoothing(grid_of(5, 300), 300, by_levels, ".lanes = 128,");
  expect_smoothing(grid_of(5, 20'000), 20'000, by_levels, ".on_chip = false");
  expect_smoothing(grid_of(70, 13), 13, by_columns, "Strip<");
  expect_smoothing(grid_of<double, ColumnsFastest>(37, 13), 13, by_levels, ".sideways = true");
  expect_smoothing(grid_of<double, ColumnsFastest>(200, 63), 63, by_columns, ".lanes = 1,");
}

// In column 1 the matrix is hardly dominant, and in column 2 it is singular once `shift` is 0.
TEST_P(Engines, SolveWithAWholeWarpAndStillReportASingularMatrix) {
  const ScopedOptions options({.mapping = Mapping::levels_across_lanes, .engine = Engine::specialised_only});
  for (const int levels : {50, 137}) {
    SCOPED_TRACE(levels);
    const auto grid = grid_of(3, levels);
    const Values want = waves(3 * levels, 0.3), noise = waves(3 * levels, 1.9);
    Values below(want.size()), here = below, above = below, right = below;
    for (int at = 0; at < 3 * levels; ++at) {
      const int k = at % levels;
      below[at] = k == 0 ? 0 : -2 - noise[at];
      above[at] = k == levels - 1 ? 0 : -2 + noise[at];
      here[at] = (at / levels == 1 ? 1e-3 : 1) - below[at] - above[at];
      right[at] = here[at] * want[at] + (k == 0 ? 0 : below[at] * want[at - 1]) +
                  (k == levels - 1 ? 0 : above[at] * want[at + 1]);
    }
    const auto field = [&](const Values& values) { return make_field(grid, centers).from_host(values); };
    const auto x = field(right);
    const auto diagonal = field(here);
    const auto work = into(x) = solve(band_matrix<-1>(centers, field(below), diagonal, field(above)), x);
    EXPECT_NE(explain(work).find("x 32 threads"), std::string::npos) << explain(work);
    materialize(work);
    EXPECT_LE(scaled_error(x.to_host(), want), 1e-11);
    for (int at = 2 * levels; at < 3 * levels; ++at) here[at] = -below[at] - above[at];
    diagonal.from_host(here);
    EXPECT_TRUE(throws_with(
        [&] {
          materialize(work);
          synchronize(grid);
        },
        "column 2"));
  }
}

// The array that takes a value to a later kernel has room for the levels of the taller grid.
TEST_P(Engines, ReadTheTopOfAValueFromAnEarlierKernel) {
  const ScopedOptions options({.unfused = true, .engine = Engine::specialised_only});
  const auto grid = grid_of(3, 6);
  const auto tall = make_field(grid_of(3, 10), centers).fill([](const Position& at) { return at.level; });
  const auto x = make_field(grid, centers);
  materialize(into(x) += at_top(lazy(x + slice(grid, 2 * tall, 0, 1))));
  EXPECT_EQ(x.to_host(), Values(18, 12));
}

TEST_P(Engines, KeepTheirSourceWhenNumbersColumnsOrNamesChange) {
  const ScopedOptions options({.engine = Engine::specialised_only});
  const auto source = [&](int columns, int levels, double dt, const std::string& name) {
    const auto grid = grid_of(columns, levels);
    return explain_source(smoothing(make_field(grid, centers, name), make_field<int>(grid, surface), dt));
  };
  const std::vector<std::string> first = source(37, 7, 0.3, "x");
  EXPECT_EQ(source(1, 7, 0, "\"*/\n#error"), first);
  EXPECT_EQ(source(100'000, 7, 1e300, "y"), first);
  EXPECT_NE(source(37, 300, 0.3, "x"), first);
}

// Only a kernel that reads a profile often copies it.
TEST_P(Engines, ReadAProfileFromTheCopyOfTheirBlock) {
  const ScopedOptions options({.mapping = Mapping::levels_across_lanes, .engine = Engine::specialised_only});
  for (const int levels : {3, 137}) {
    const auto grid = grid_of(37, levels);
    const Values start = waves(37 * levels, 0.7), weights = waves(levels, 0.2);
    const auto x = make_field(grid, centers).from_host(start);
    const auto w = make_profile(grid, centers).from_host(weights);
    const auto work = into(x) = w * lazy(w + w * x) + at_top(w);
    EXPECT_NE(explain_source(work).at(0).find("copy_profile<"), std::string::npos);
    materialize(work);
    Values want = start;
    for (int at = 0; at < 37 * levels; ++at)
      want[at] = std::pow(weights[at % levels], 2) * (1 + start[at]) + weights.back();
    EXPECT_LE(scaled_error(x.to_host(), want), 1e-14);
  }
}

TEST_P(Engines, SpecialiseByDefaultWhereThatRepaysCompiling) {
  if (detail::wanted_engine({}) != Engine::automatic) GTEST_SKIP() << "FUSE_ENGINE is set";
  const auto expect_words = [](const auto& work, const char* words) {
    EXPECT_NE(explain(work).find(words), std::string::npos) << explain(work);
  };
  const auto large = make_field(grid_of(8192, 64), centers), small = make_field(grid_of(8191, 64), centers);
  expect_words(into(large) = square(lazy(large + 1)), "_2_stages_");
  expect_words(into(small) = square(lazy(small + 1)), "interpreted, since the grid is too small");
  expect_words(into(large) = square(large + 1), "interpreted, since a lone stage gains nothing");
  expect_words(into(small) = axis_sum(small * axis_index(small.grid(), ExtraAxis(2))) + 1, "specialised as");
  const ScopedOptions options({.engine = Engine::interpreted});
  expect_words(into(large) = square(lazy(large + 1)), "interpreted, since the options ask for it");
}

struct Unlisted {
  FUSE_HD double operator()(double x) const { return x + 1; }
};

TEST_P(Engines, NameATypeThatNvrtcDoesNotKnowAndWriteNothingIfTheyMayNotInterpret) {
  const auto x = make_field(grid_of(2, 3), centers);
  const auto work = into(x) = pointwise(Unlisted{})(x);
  const ScopedOptions options({.engine = Engine::specialised_only});
  const std::string words = explain(work);
  for (const char* part : {"interpreted, since", "Unlisted", "fuse_kernel_headers"})
    EXPECT_NE(words.find(part), std::string::npos) << words;
  EXPECT_TRUE(throws_with([&] { materialize(work); }, "Unlisted"));
  EXPECT_EQ(x.to_host(), Values(6));
}

}  // namespace
}  // namespace fuse::testing
