// What a program means: when values are read, how often they are computed, and what statements see of each
// other.
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Expressions);

TEST_P(Expressions, ComputeNothingUntilMaterializedAndThenReadCurrentValues) {
  const auto grid = small_grid(device);
  const auto a = ramp_field(grid);
  const auto b = make_field(grid, centers);
  const auto allocated = bytes_allocated();
  const auto statement = into(b) = lazy(2.0 * a);
  EXPECT_EQ(kernels_launched(), 0);
  EXPECT_EQ(bytes_allocated(), allocated);
  EXPECT_TRUE(holds_ramp(b, 0));
  for (const double factor : {3, 5}) {
    a.from_host(ramp_field(grid, "", factor).to_host());
    materialize(statement);
    EXPECT_TRUE(holds_ramp(b, 2 * factor));
  }
}

auto scaled_ramp(const Device& device, double factor) {
  const auto local = ramp_field(small_grid(device));
  return lazy(factor * local);
}

TEST_P(Expressions, OwnTheirFieldsNumbersAndGrid) {
  const auto first = scaled_ramp(device, 2);
  const auto second = scaled_ramp(device, 3);
  fused_and_unfused([&] {
    EXPECT_TRUE(holds_ramp(materialize(first), 2));
    EXPECT_TRUE(holds_ramp(materialize(second), 3));
  });
}

/// Counts its calls at each point. The argument is the point's index.
struct Counted {
  int* calls;
  FUSE_HD double operator()(double index) const {
    ++calls[static_cast<int>(index)];
    return index;
  }
};

FUSE_DEVICE_SUITE(Lazy);

TEST_P(Lazy, IsComputedOncePerPointAndAgainOnlyAfterAnInputIsWritten) {
  // 23 levels leave a remainder after the CPU's whole vectors, and are padded to 24 counters. With other than
  // 8 columns, it would fill up its lanes by repeating one.
  const auto grid = small_grid(device, 8, 23);
  const auto index =
      make_field(grid, centers).fill([](const Position& p) { return 24 * p.column + p.level; });
  const auto copy = materialize(index);
  const auto a = make_like(index);
  const auto f = make_field(grid, faces);
  const auto nowhere = make_field<bool>(grid, surface);
  fused_and_unfused([&] {
    const auto calls = make_field<int>(grid, centers);
    int* counters = reinterpret_cast<int*>(detail::Access::inside(calls)->front().buffer.data());
    const auto x = lazy(pointwise(Counted{counters})(index));
    const auto readers =
        in_order(when(nowhere, into(a) = x), into(a) += x, into(f) += to_faces(x, extrapolate));
    materialize(in_order(readers, readers));
    EXPECT_EQ(calls.to_host(), std::vector<int>(184, 1));
    materialize(in_order(readers, into(index) = copy, readers));
    EXPECT_EQ(calls.to_host(), std::vector<int>(184, 1 + 2));
  });
}

TEST_P(Lazy, SeesWhatAnEarlierStatementWrote) {
  fused_and_unfused([&] {
    const auto a = ramp_field(small_grid(device));
    const auto b = make_like(a);
    const auto twice = lazy(2.0 * a);
    materialize(in_order(into(a) = twice, into(b) = twice));
    EXPECT_TRUE(holds_ramp(a, 2));
    EXPECT_TRUE(holds_ramp(b, 4));
  });
}

FUSE_DEVICE_SUITE(Statements);

TEST_P(Statements, ReadAllInputsBeforeTheyWriteEvenThroughAnotherHandle) {
  for (const int levels : {3, 64, 300}) {
    fused_and_unfused([&] {
      const auto a = ramp_field(small_grid(device, 5, levels));
      const auto same = a;  // NOLINT(performance-unnecessary-copy-initialization)
      materialize(into(same) = to_centers(to_faces(a, extrapolate)));
      EXPECT_TRUE(holds(a, [&](int column, int k) {
        return (ramp(column, std::max(k - 1, 0)) + 2 * ramp(column, k) +
                ramp(column, std::min(k + 1, levels - 1))) /
               4;
      }));
    });
  }
}

TEST_P(Statements, TogetherReadOldValuesAndInOrderReadNewOnes) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto a = ramp_field(grid, "a", 1);
    const auto b = ramp_field(grid, "b", 2);
    materialize(together(into(a) = b, into(b) = a));
    EXPECT_TRUE(holds_ramp(a, 2));
    EXPECT_TRUE(holds_ramp(b, 1));
    materialize(in_order(into(a) = b, into(b) = a));
    EXPECT_TRUE(holds_ramp(a, 1));
    EXPECT_TRUE(holds_ramp(b, 1));
  });
}

TEST_P(Statements, TogetherConserveATransferWhoseRateReadsBothFields) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto cloud = ramp_field(grid, "cloud", 9);
    const auto rain = ramp_field(grid, "rain", 1);
    const auto rate = lazy(0.25 * (cloud - rain));
    materialize(together(into(cloud) -= rate, into(rain) += rate));
    EXPECT_TRUE(holds_ramp(cloud, 7));
    EXPECT_TRUE(holds_ramp(rain, 3));
  });
}

TEST_P(Statements, NestAndAddUpTheirIncrements) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto a = ramp_field(grid, "a", 1);
    const auto b = ramp_field(grid, "b", 10);
    const auto c = ramp_field(grid, "c", 100);
    materialize(together(in_order(into(a) += b, together(into(b) -= a, into(a) = b)), into(c) += a,
                         into(c) -= b, into(c) += c));
    EXPECT_TRUE(holds_ramp(a, 10));
    EXPECT_TRUE(holds_ramp(b, -1));
    EXPECT_TRUE(holds_ramp(c, 191));
  });
}

TEST_P(Statements, ThatAreAmbiguousThrowAndNameTheField) {
  const auto grid = small_grid(device);
  const auto a = ramp_field(grid, "a", 1);
  const auto b = ramp_field(grid, "b", 2);
  const auto c = make_field(grid, centers, "c");
  const auto mask = make_field<bool>(grid, surface, "mask");
  const auto refused = [](const char* text, const auto&... list) {
    return throws_with([&] { materialize(list...); }, text);
  };
  fused_and_unfused([&] {
    EXPECT_TRUE(refused("reads 'a'", into(a) = b, into(c) = a));
    EXPECT_TRUE(refused("together(...)", into(a) = b, into(c) = lazy(2.0 * a)));
    EXPECT_TRUE(refused("reads 'a'", into(a) += b, in_order(into(c) = b, into(c) = a)));
    EXPECT_TRUE(refused("reads 'a'", when(mask, into(a) = b, into(c) = a)));
    EXPECT_TRUE(refused("reads 'mask'", into(mask) = mask, when(mask, into(c) = a)));
    EXPECT_TRUE(refused("write 'c'", into(c) = a, into(c) = b));
    EXPECT_TRUE(refused("write 'c'", together(into(c) = a, into(c) += b)));
    EXPECT_TRUE(refused("write 'c'", together(into(c) = a, when(mask, into(c) = b))));
    EXPECT_TRUE(refused("write 'c'", together(into(c) += a, in_order(into(c) += a, into(b) = c))));
  });
  EXPECT_EQ(kernels_launched(), 0);
  materialize(into(c) = a, into(a) = b);  // both readings agree
  EXPECT_TRUE(holds_ramp(c, 1));
  EXPECT_TRUE(holds_ramp(a, 2));
}

auto doubled(const Field<Grid<double>, Centers>& x) { return lazy(2.0 * x); }

TEST_P(Statements, KeepTwoCallsOfOneHelperApart) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto a = ramp_field(grid, "a", 1);
    const auto b = ramp_field(grid, "b", 5);
    materialize(together(into(a) = doubled(b), into(b) = doubled(a)));
    EXPECT_TRUE(holds_ramp(a, 10));
    EXPECT_TRUE(holds_ramp(b, 2));
  });
}

FUSE_DEVICE_SUITE(Masks);

TEST_P(Masks, NestLeaveInactiveColumnsUnwrittenAndAreSeenByLaterReaders) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device, 35);
    const auto even =
        make_field<bool>(grid, surface).fill([](const Position& p) { return p.column % 2 == 0; });
    const auto third =
        make_field<bool>(grid, surface).fill([](const Position& p) { return p.column % 3 == 0; });
    const auto a = ramp_field(grid);
    const auto b = make_like(a);
    const auto source = make_field(grid, centers).fill([](const Position& p) {
      return p.column % 2 == 0 ? ramp(p.column, p.level) : std::numeric_limits<double>::quiet_NaN();
    });
    // The mask is read before the body overwrites it.
    materialize(in_order(
        when(even, in_order(into(even) = third, into(a) += source, when(third, into(a) += a))), into(b) = a));
    const auto want = [](int column, int k) {
      return (column % 6 == 0 ? 4 : (column % 2 == 0 ? 2 : 1)) * ramp(column, k);
    };
    EXPECT_TRUE(holds(a, want));
    EXPECT_TRUE(holds(b, want));
    EXPECT_TRUE(holds(even, [](int column, int) { return column % 6 == 0; }));
  });
}

/// Stencils, a sweep and a transcendental function, with outputs at all three locations.
std::vector<double> column_work(const Device& device, int columns) {
  const auto grid = small_grid(device, columns, 63);
  const auto a = make_field(grid, centers).fill([](const Position& p) { return std::sin(p.z + p.column); });
  const auto flux = make_field(grid, faces);
  const auto total = make_field(grid, surface);
  const auto e = lazy(exp(0.1 * a));
  materialize(in_order(into(flux) = to_faces(e, extrapolate), into(total) = integrate_z(e),
                       into(a) = total * to_centers(flux) + e));
  return a.to_host();
}

FUSE_DEVICE_SUITE(ColumnWork);

TEST_P(ColumnWork, IsOneKernelAndAgreesWithItsUnfusedForm) {
  const auto fused = column_work(device, 40);
  EXPECT_EQ(kernels_launched(), 1);
  const ScopedOptions options({.unfused = true});
  EXPECT_LT(scaled_error(column_work(device, 40), fused), 1e-14);
  EXPECT_EQ(kernels_launched(), 1 + 4);
}

TEST_P(ColumnWork, GivesTheSameBitsWhateverTheThreadsAndColumns) {
  const auto first = column_work(device, 1);
  const auto all = column_work(device, 1000);
  EXPECT_TRUE(std::equal(first.begin(), first.end(), all.begin()));
  const auto some = column_work(device, 333);
  EXPECT_TRUE(std::equal(some.begin(), some.end(), all.begin()));
#ifdef _OPENMP
  const int usual = omp_get_max_threads();
  for (const int threads : {1, 2, 3, 7}) {
    omp_set_num_threads(threads);
    EXPECT_TRUE(column_work(device, 1000) == all) << threads << " threads";
  }
  omp_set_num_threads(usual);
#endif
}

FUSE_DEVICE_SUITE(Mistakes);

TEST_P(Mistakes, OfGridSizeOrDeviceThrowBeforeAnythingIsWritten) {
  const auto a = ramp_field(small_grid(device));
  const auto b = make_like(a);
  for (const auto& other :
       {small_grid(device), small_grid(device, 6), small_grid(device, 5, 12), small_grid(cpu())}) {
    const auto stranger = ramp_field(other);
    const auto mask = make_field<bool>(other, surface);
    EXPECT_TRUE(throws_with([&] { return a + stranger; }, "different grids"));
    EXPECT_TRUE(throws_with([&] { return to_faces(a, set_value(stranger)); }, "different grids"));
    EXPECT_TRUE(throws_with([&] { materialize(b, stranger); }, "5 columns x 11 levels"));
    EXPECT_TRUE(throws_with([&] { materialize(into(b) = a, into(stranger) = stranger); }, "different grids"));
    EXPECT_TRUE(throws_with([&] { materialize(when(mask, into(b) = a)); }, "different grids"));
  }
  EXPECT_TRUE(holds_ramp(b, 0));
}

TEST_P(Mistakes, InsideAKernelAreThrownOnceAtTheNextWaitWithTheirColumn) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device, 2000);
    const auto a = ramp_field(grid);
    const auto b = make_like(a);
    const auto check = [&](double limit, const char* message) {
      materialize(require(a < limit, message), into(b) = a);
    };
    check(1e9, "passes");
    check(ramp(700, 4), "a is small");
    check(0, "a later failure");
    try {
      synchronize(grid);
      ADD_FAILURE() << "nothing was thrown";
    } catch (const KernelError& error) {
      EXPECT_STREQ(error.what(),
                   "fuse: a is small in column 700 at level 4; a later call failed too: a later failure in "
                   "column 0 at level 0");
      EXPECT_EQ(error.column(), 700);
      EXPECT_EQ(error.level(), 4);
    }
    EXPECT_TRUE(holds_ramp(b, 1));
    check(0, "a is negative");
    EXPECT_TRUE(
        throws_with<KernelError>([&] { return b.to_host(); }, "a is negative in column 0 at level 0"));
  });
}

TEST_P(Mistakes, AreSoughtInActiveColumnsSurfaceValuesAndProfiles) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto late = make_field<bool>(grid, surface).fill([](const Position& p) { return p.column >= 3; });
    const auto never = make_field<bool>(grid, surface);
    const auto low = make_profile<bool>(grid, centers).fill([](const Position& p) { return p.level < 7; });
    materialize(when(never, require(never, "masked out")), when(late, require(never, "never")));
    EXPECT_TRUE(throws_with<KernelError>([&] { synchronize(grid); }, "never in column 3"));
    materialize(require(low, "low"));
    EXPECT_TRUE(throws_with<KernelError>([&] { synchronize(grid); }, "low in column 0 at level 7"));
  });
}

FUSE_DEVICE_SUITE(FloatFields);

TEST_P(FloatFields, ComputeInFloat) {
  const auto x = ramp_field(small_grid<float>(device));
  // In double the small term would survive.
  const auto lost = (x + 1e-9) - x;
  static_assert(std::is_same_v<decltype(lost)::Value, float>);
  static_assert(std::is_same_v<decltype(pow(0.5 * x, 2) + where(x > 1, 2.0, 3))::Value, float>);
  static_assert(std::is_same_v<decltype(to_faces(x, set_value(0.5)) + integrate_z(x, 1.0))::Value, float>);
  EXPECT_TRUE(holds_ramp(materialize(lost), 0));
}

}  // namespace
}  // namespace fuse::testing
