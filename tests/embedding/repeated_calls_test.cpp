// Calls that use an earlier plan: one that the thread remembers, or a prepared one that is rebound to other
// arrays.
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;
constexpr int columns = 16, levels = 5, points = columns * levels;
constexpr Strides fortran{.column = 1, .level = columns, .top_down = true};

template <class A, class B>
struct Pair {
  A first;
  B second;
};

class RepeatedCalls : public OnDevice {
 protected:
  [[nodiscard]] Grid<double> new_grid() const {
    return {Columns(columns), uniform_levels(levels, 0, levels), device};
  }

  static auto constant(const Grid<double>& grid, double value, const std::string& name = {}) {
    return make_field(grid, centers, name).fill([=](const Position& /*at*/) { return value; });
  }

  /// Memory on the device for `blocks` blocks, in which the value at each index is that index.
  [[nodiscard]] auto memory_for(int blocks) const {
    return make_field(Grid<double>(Columns(blocks * points), uniform_levels(1, 0, 1), device), surface)
        .fill([](const Position& at) { return static_cast<double>(at.column); });
  }

  /// What `into(x) = factor * x + height` leaves at an index of such memory.
  static double stepped(int index, double factor) {
    const int row = index % points / columns;
    return factor * index + (levels - row - 0.5);
  }
};
INSTANTIATE_TEST_SUITE_P(, RepeatedCalls, ::testing::Values("cpu", "cuda"),
                         [](const auto& parameter) { return std::string(parameter.param); });

TEST_P(RepeatedCalls, TakeTheArraysAndNumbersOfEachCall) {
  const auto grid = new_grid();
  const auto memory = memory_for(4);
  std::int64_t allocated = 0;
  for (int block = 0; block < 4; ++block) {
    const auto x = make_view(grid, centers, array_of(memory).data + std::ptrdiff_t{block} * points, fortran);
    materialize(into(x) = block * x + height(grid, centers));
    if (block == 0) allocated = bytes_allocated();
  }
  if (!device.is_gpu()) {
    EXPECT_EQ(bytes_allocated(), allocated);
  }
  const Values got = memory.to_host();
  for (int index = 0; index < 4 * points; ++index) {
    const int block = index / points;
    ASSERT_EQ(got[index], stepped(index, block));
  }
}

TEST_P(RepeatedCalls, LookForOverlapsAndReportTheirOwnMessages) {
  const auto grid = new_grid();
  const auto memory = memory_for(2);
  const auto copy = [&](int offset) {
    materialize(make_view(grid, centers, array_of(memory).data, fortran),
                2 * make_view(grid, centers, array_of(memory).data + offset, fortran));
  };
  copy(points);
  EXPECT_TRUE(throws_with([&] { copy(points - 1); }, "may overlap"));
  for (const char* message : {"too cold", "too warm"}) {
    materialize(require(constant(grid, 1) > 2, message));
    EXPECT_TRUE(throws_with([&] { synchronize(grid); }, message));
  }
}

TEST_P(RepeatedCalls, RebindAViewToAPointer) {
  const auto grid = new_grid();
  const auto memory = memory_for(3);
  double* data = array_of(memory).data;
  const auto x = make_view(grid, centers, data, fortran, "x");
  const Prepared call = prepare(into(x) = 2 * x + height(grid, centers));
  for (const std::ptrdiff_t block : {2, 0}) {
    call.rebind(x, data + block * points);
    call.run();
  }
  const Values got = memory.to_host();
  for (int index = 0; index < 3 * points; ++index)
    ASSERT_EQ(got[index], index / points == 1 ? index : stepped(index, 2));
  EXPECT_TRUE(throws_with([&] { call.rebind(x, static_cast<const double*>(data)); },
                          "writes 'x', which was given a pointer to const"));
  EXPECT_TRUE(throws_with([&] { call.rebind(x, static_cast<double*>(nullptr)); }, "null"));
}

TEST_P(RepeatedCalls, RebindFieldsThatChangePlaces) {
  fused_and_unfused([&] {
    const auto grid = new_grid();
    const auto a = constant(grid, 1), b = constant(grid, 0);
    const Prepared call = prepare(into(b) = lazy(a + 1) * 2);
    for (int step = 0; step < 3; ++step) {
      call.rebind(Pair{a, b}, step % 2 == 0 ? Pair{a, b} : Pair{b, a});
      call.run();
    }
    EXPECT_EQ(a.to_host(), Values(points, 10));
    EXPECT_EQ(b.to_host(), Values(points, 22));
    // The call keeps the new field alive.
    call.rebind(a, constant(grid, 5));
    call.run();
    EXPECT_EQ(b.to_host(), Values(points, 12));
  });
}

TEST_P(RepeatedCalls, RefuseToRebindWhatTheirPlanCannotTake) {
  const auto grid = new_grid();
  const auto a = constant(grid, 1, "a"), b = constant(grid, 0, "b"), c = constant(grid, 3, "c");
  const Prepared call = prepare(into(b) = a + 1);
  EXPECT_TRUE(throws_with([&] { call.rebind(c, a); }, "was not prepared with 'c'"));
  EXPECT_TRUE(throws_with([&] { call.rebind(a, constant(new_grid(), 1, "d")); },
                          "'d' lies on another grid than 'a'"));
  EXPECT_TRUE(throws_with([&] { call.rebind(a, make_local(grid, centers, "e")); }, "local variable 'e'"));
  EXPECT_TRUE(throws_with([&] { call.rebind(Pair{a, a}, Pair{a, c}); }, "'a' is given two replacements"));
  const auto low = make_field(with_active_levels(grid, 0, 1), centers, "low"),
             high = make_field(with_active_levels(grid, 3, 4), centers, "high");
  EXPECT_TRUE(throws_with([&] { prepare(into(low) += 1).rebind(low, high); },
                          "'high' lies on another grid than 'low'"));
  call.rebind(a, b);
  EXPECT_TRUE(throws_with([&] { call.run(); }, "may overlap"));
  call.rebind(a, c);
  call.run();
  EXPECT_EQ(b.to_host(), Values(points, 4));

  const auto memory = memory_for(2);
  double* data = array_of(memory).data;
  const auto x = make_view(grid, centers, data, fortran, "x");
  const Prepared writes = prepare(into(x) = a);
  EXPECT_TRUE(throws_with([&] { writes.rebind(x, make_view(grid, centers, data, {.column = levels}, "y")); },
                          "'y' has another layout than 'x'"));
  EXPECT_TRUE(throws_with(
      [&] { writes.rebind(x, make_view(grid, centers, static_cast<const double*>(data), fortran, "z")); },
      "'z' is a read-only view"));
  const Grid<double> lower(Columns(columns), uniform_levels(2, 0, 1), device);
  EXPECT_TRUE(
      throws_with([&] { prepare(into(make_field(lower, centers)) = slice(lower, a, 0, 1)).rebind(a, c); },
                  "a slice or a concatenation of 'a'"));
}

}  // namespace
}  // namespace fuse::testing
