// What no stage has computed reaches no result: inactive levels, and what lies beyond a column's view.
#include <cmath>
#include <vector>

#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double missing = -7;

/// The field's values, with `missing` in place of NaN.
template <class F>
std::vector<double> shown(const F& field) {
  std::vector<double> values = field.to_host();
  for (double& value : values) value = std::isnan(value) ? missing : value;
  return values;
}

/// Two columns of three layers, of which three and one are active at first.
struct Snow {
  explicit Snow(const Device& device) : box(small_grid(device, 2, 3)) {}

  Grid<double> box;
  Field<Grid<double>, Surface, int> top = make_field<int>(box, surface).from_host({2, 0});
  decltype(with_active_levels(box, 0, top)) pack = with_active_levels(box, 0, top);
  Field<decltype(pack), Centers> x = make_field(pack, centers).from_host({1, 2, 3, 10, 20, 30});
};

/// With the scratch as the last column left it, and filled with NaN.
template <class Body>
void in_every_mode(const Body& body) {
  for (const bool poisoned : {false, true}) {
    detail::poisons_scratch() = poisoned;
    fused_and_unfused(body);
  }
}

FUSE_DEVICE_SUITE(Scratch);

TEST_P(Scratch, InactiveLevelsOfAnExpressionAreMissingInAConcatenationOrASlice) {
  in_every_mode([&] {
    const Snow snow(device);
    const auto soil = small_grid(device, 2, 1), whole = small_grid(device, 2, 4);
    EXPECT_EQ(shown(materialize(concat(whole, along_levels, 2 * ramp_field(soil), 2 * snow.x))),
              (std::vector<double>{2, 2, 4, 6, 402, 20, missing, missing}));
    EXPECT_EQ(shown(materialize(slice(soil, lazy(to_faces(snow.x, extrapolate)), 0, 1))),
              (std::vector<double>{1.5, 2.5, 10, missing}));
    EXPECT_EQ(materialize(slice(snow.box, snow.x > 0, 0)).to_host(),
              (std::vector<bool>{true, true, true, true, false, false}));
  });
}

TEST_P(Scratch, ALocalKeepsWhatWasAssignedWhileItsLevelsChange) {
  in_every_mode([&] {
    const Snow snow(device);
    const auto local = make_local(snow.pack, centers), result = make_field(snow.pack, centers);
    const auto assign = into(local) = 2 * snow.x;
    const auto read = into(result) = 2 * local;
    const auto grow = into(snow.top) += 1;
    const auto shrink = into(snow.top) -= 1;
    materialize(in_order(assign, grow, read, shrink));
    EXPECT_EQ(shown(result), (std::vector<double>{4, 8, 12, 40, missing, 0}));

    materialize(in_order(assign, shrink, into(local) += 1, grow, read));
    EXPECT_EQ(shown(result), (std::vector<double>{6, 10, 12, 40, missing, 0}));

    materialize(in_order(assign,
                         repeat(2, in_order(grow, into(local) = 2 * snow.x, shrink, into(local) += 1)), grow,
                         grow, read, shrink, shrink));
    EXPECT_EQ(shown(result), (std::vector<double>{6, 10, 14, 42, 80, missing}));

    const auto joined = make_field<Physical12>(snow.box, centers);
    materialize(
        in_order(assign, into(joined) = concat<Physical12>(snow.box, along_components, local, 2 * snow.x)));
    EXPECT_EQ(shown(materialize(component<1>(joined))), (std::vector<double>{2, 4, 6, 20, missing, missing}));
    EXPECT_TRUE(throws_with([&] { materialize(read); }, "is read before"));
  });
}

TEST_P(Scratch, ALocalWhoseLevelsStayCostsNoMerge) {
  const Snow snow(device);
  const auto local = make_local(snow.pack, centers);
  const std::string plan =
      explain(in_order(into(local) = 2 * snow.x, into(local) += 1, into(snow.x) = local));
  EXPECT_NE(plan.find("merge"), std::string::npos);
  EXPECT_EQ(plan.find("merge"), plan.rfind("merge")) << "only the field has one\n" << plan;
}

struct ReadFromTop {
  FUSE_HD void operator()(ColumnView<const double> x, int depth, double& found) const {
    found = x[x.size() - 1 - depth];
  }
};

TEST_P(Scratch, APlainLoopGetsNoEmptyColumnAndCannotLeaveItsViews) {
  in_every_mode([&] {
    const Snow snow(device);
    const auto found = make_field(snow.pack, surface).from_host({5, 5});
    const auto run = [&](int depth) {
      materialize(for_each_column(ReadFromTop{}, snow.x, depth, inout(found)));
      return found.to_host();
    };
    snow.top.from_host({2, -1});
    EXPECT_EQ(run(0), (std::vector<double>{3, 5}));
    snow.top.from_host({2, 0});
    EXPECT_TRUE(throws_with<KernelError>([&] { return run(1); }, "outside its ColumnView in column 1"));
    EXPECT_TRUE(throws_with<KernelError>([&] { return run(-1); }, "outside its ColumnView in column 0"));
  });
}

TEST_P(Scratch, ASumOverTheIndexOfAnAxisNeedsNoValueWithThatAxis) {
  in_every_mode([&] {
    const auto grid = small_grid<float>(device, 2, 2);
    const auto x = ramp_field(grid);
    for (const int count : {1, 3, 16, 17}) {
      const auto point = axis_index(grid, ExtraAxis(count));
      EXPECT_TRUE(holds_ramp(materialize(axis_sum(x * point)), count * (count - 1) / 2.0));
      EXPECT_TRUE(holds_ramp(materialize(axis_sum(where(point >= 0, 1, 0))), 0, count));
    }
  });
}

}  // namespace
}  // namespace fuse::testing
