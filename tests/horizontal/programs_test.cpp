// What programs with horizontal operators mean, and how they are split.
#include <cmath>
#include <string>

#include "horizontal/plain_elements.hpp"
#include "support/devices.hpp"
#include "support/program_share.hpp"
#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Plain = Field<Grid<double>, Centers>;
using Values = std::vector<double>;

auto slope(const Plain& x) { return component<1>(grad_h(x)); }
auto above(const Plain& x) { return set_boundary(shift<1>(x), top(set_value(1))); }
auto is_east(const Grid<double>& grid) {
  return make_field<bool>(grid, surface).fill([](const Position& p) { return p.column % 5 < 2; });
}

/// One statement of each kind. They share a kernel's code.
auto statement(int kind, const Plain& to, const Plain& a, const Plain& b) {
  const auto mask = is_east(to.grid());
  const auto menu =
      detail::pack(into(to) = 0.1 * slope(a) + 0.5 * b, into(to) = dss(a), into(to) = 0.5 * (above(a) + b),
                   when(mask, into(to) = 0.1 * slope(a) + 0.5 * b), when(mask, into(to) = dss(a)),
                   repeat(2, into(to) = 0.5 * (above(a) + b)), into(to) = dss(0.1 * slope(a) + 0.5 * b));
  return detail::unpack(menu, [&](const auto&... each) {
    return StatementList<std::remove_cvref_t<decltype(each)>...>{each...}.at(kind);
  });
}

/// The same on the host, for a box of 3 x 2 elements with 3 nodes.
Values plain_statement(int kind, const Columns& columns, Values to, Values a, Values b, bool to_is_a,
                       bool to_is_b) {
  const std::size_t rows = to.size() / columns.count();
  const double D[3][3] = {{-1.5, 2, -0.5}, {-0.5, 0, 0.5}, {0.5, -2, 1.5}};
  Values result(to.size());
  for (int pass = 0; pass < (kind == 5 ? 2 : 1); ++pass) {
    for (std::size_t at = 0; at < to.size(); ++at) {
      const std::size_t i = at / rows % 3;
      double slope = 0;
      for (std::size_t m = 0; m < 3; ++m) slope += D[i][m] * a[at - i * rows + m * rows];
      const double up = at % rows + 1 == rows ? 1 : a[at + 1];
      result[at] = kind == 1 || kind == 4
                       ? a[at]
                       : (kind == 2 || kind == 5 ? 0.5 * (up + b[at]) : 0.1 * slope + 0.5 * b[at]);
    }
    if (to_is_a) a = result;
    if (to_is_b) b = result;
  }
  if (kind == 1 || kind == 4 || kind == 6) result = plain_dss(columns, coinciding(columns, 9, 4), result);
  for (std::size_t at = 0; at < to.size(); ++at) {
    if ((kind != 3 && kind != 4) || at / rows % 5 < 2) to[at] = result[at];
  }
  return to;
}

FUSE_DEVICE_SUITE(HorizontalPrograms);

TEST_P(HorizontalPrograms, RandomOnesMatchPlainLoops) {
  std::mt19937 generator(11);
  constexpr int count = 4;
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(::testing::Message() << "trial " << trial);
    const ScopedOptions options({.unfused = trial % 3 == 2, .check_finite = trial % 4 == 3});
    const auto grid = box_grid(device, 3, 2, 3, trial % 2 == 0 ? 3 : 37);
    std::vector<Plain> fields;
    std::vector<Values> want(count);
    for (Values& values : want) values = fields.emplace_back(noise(grid, generator())).to_host();
    std::vector<decltype(together(statement(0, fields[0], fields[0], fields[0])))> program;
    for (int group = 0; group <= trial % 7; ++group) {
      // Each group writes two fields at once.
      const std::vector<Values> before = want;
      std::vector<decltype(statement(0, fields[0], fields[0], fields[0]))> pair;
      for (auto to = generator() % count; pair.size() < 2; to = (to + 1) % count) {
        const auto kind = static_cast<int>(generator() % 7);
        const auto a = generator() % count, b = generator() % count;
        pair.push_back(statement(kind, fields[to], fields[a], fields[b]));
        want[to] = plain_statement(kind, grid.columns(), before[to], before[a], before[b], to == a, to == b);
      }
      program.push_back(together(pair));
    }
    if (!takes_program(trial)) continue;
    materialize(in_order(program));
    for (int index = 0; index < count; ++index)
      ASSERT_LE(scaled_error(fields[index].to_host(), want[index], 1), 1e-13) << "field " << index;
  }
}

// The two calls differ only in a table. A remembered launch must not keep the first one.
TEST_P(HorizontalPrograms, TellAWeakDerivativeFromTheStrongOneOfAnEarlierCall) {
  const auto laplacians = [](const Device& on) {
    const Grid<double> grid(periodic_box({{2, 2}, 4, {1, 1}}), uniform_levels(3, 0, 1), on);
    const auto x = make_field(grid, centers).fill([](const Position& p) { return std::sin(p.column + p.z); });
    const auto y = make_field(grid, centers);
    std::vector<Values> results;
    for (const Form form : {Form::strong, Form::weak}) {
      materialize(into(y) = div_h(grad_h(x), form));
      results.push_back(y.to_host());
    }
    return results;
  };
  const std::vector<Values> got = laplacians(device), want = laplacians(cpu());
  EXPECT_GT(scaled_error(got[0], got[1]), 0.1);
  EXPECT_LE(scaled_error(got[1], want[1]), 1e-13);
}

TEST_P(HorizontalPrograms, TakeAsFewKernelsAsTheirLongestChain) {
  const auto grid = box_grid(device, 3, 2, 3, 4);
  const Plain a = noise(grid, 1), b = noise(grid, 2), c = noise(grid, 3), d = noise(grid, 4);
  const auto kernels = [&](const auto& program) {
    const auto launched = kernels_launched();
    materialize(program);
    return kernels_launched() - launched;
  };
  EXPECT_EQ(kernels(in_order(statement(0, a, a, b), statement(2, a, a, b), statement(0, a, a, b))), 1);
  EXPECT_EQ(kernels(in_order(statement(1, a, a, a), statement(5, a, a, b), statement(1, a, a, a))), 1);
  const auto two_chains =
      in_order(statement(6, a, a, b), statement(0, a, a, b), statement(6, c, c, d), statement(0, c, c, d));
  EXPECT_EQ(kernels(two_chains), 3);
  const std::string plan = explain(two_chains);
  for (const char* words :
       {"tile: whole elements, in groups of 9", "tile: all the copies", "needs another kind of tile"})
    EXPECT_NE(plan.find(words), std::string::npos) << plan;

  const Values before = a.to_host();
  EXPECT_LE(compare(two_chains).outputs.at(0).difference, 1e-14);
  EXPECT_EQ(a.to_host(), before);
}

TEST_P(HorizontalPrograms, AreCutWhereAnElementWouldNotFit) {
  const auto grid = box_grid(device, 3, 2, 3, device.is_gpu() ? 150 : 700);
  std::vector<Plain> fields;
  std::vector<Values> want(30);
  for (Values& values : want) values = fields.emplace_back(noise(grid, fields.size())).to_host();
  std::vector<decltype(statement(0, fields[0], fields[0], fields[0]))> program;
  for (std::size_t turn = 0; turn < 60; ++turn) {
    const std::size_t to = turn % 30, a = (turn + 1) % 30, b = (turn + 2) % 30;
    program.push_back(statement(0, fields[to], fields[a], fields[b]));
    want[to] = plain_statement(0, grid.columns(), want[to], want[a], want[b], false, false);
  }
  const std::string plan = explain(in_order(program));
  EXPECT_NE(plan.find("would not fit in the kernel before it"), std::string::npos);
  EXPECT_EQ(plan.find("in device memory"), std::string::npos);
  materialize(in_order(program));
  for (std::size_t index = 0; index < 30; ++index)
    ASSERT_LE(scaled_error(fields[index].to_host(), want[index], 1), 1e-13);
}

TEST_P(HorizontalPrograms, MixWithViewsAndExtraAxes) {
  const auto grid = box_grid(device, 3, 2, 3, 5);
  const Plain whole = noise(box_grid(device, 3, 2, 3, 8), 1);
  const auto a = slice(grid, whole, 0, 2);
  const auto spectrum = make_field(grid, centers, ExtraAxis(11));
  const Values before = a.to_host(), zeros(before.size());
  materialize(in_order(into(spectrum) = component<1>(grad_h(a)), into(a) = dss(axis_sum(spectrum)) / 110));
  EXPECT_LE(scaled_error(a.to_host(), plain_statement(6, grid.columns(), zeros, before, zeros, false, false)),
            1e-13);
}

TEST_P(HorizontalPrograms, RefuseWhatOtherColumnsCouldNotSee) {
  const auto grid = box_grid(device, 3, 2, 3, 2);
  const Plain a = noise(grid, 1), b = noise(grid, 2);
  const Values before = a.to_host();
  EXPECT_TRUE(throws_with([&] { materialize(repeat(2, statement(0, a, a, b))); },
                          "grad_h reads other columns, and so cannot run in a loop"));
  EXPECT_TRUE(throws_with(
      [&] { materialize(when(is_east(grid), in_order(statement(2, a, a, b), statement(1, b, a, a)))); },
      "after it was written under the same mask"));
  EXPECT_EQ(a.to_host(), before);
}

}  // namespace
}  // namespace fuse::testing
