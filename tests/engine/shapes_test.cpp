// Problems of awkward sizes, values that must never reach a result, and running out of memory.
#include <fuse/run/ready_plan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <thread>
#include <vector>

#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"
#include "support/without_cuda.hpp"

namespace fuse::testing {
namespace {

using Scalars = Field<Grid<double>, Centers>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class X>
auto smoothed(const X& x) {
  return to_centers(to_faces(x, extrapolate));
}

double smoothed_ramp(int column, int k, int levels) {
  return (ramp(column, std::max(k - 1, 0)) + 2 * ramp(column, k) +
          ramp(column, std::min(k + 1, levels - 1))) /
         4;
}

/// Output j becomes j + 1 times the smoothed sum of the inputs, each of which is a multiple of the ramp.
auto mix(const std::vector<Scalars>& inputs, const std::vector<Scalars>& outputs) {
  auto total = lazy(inputs[0] + inputs[0]);
  for (const Scalars& input : inputs) total = lazy(total + input);
  const auto smooth = lazy(smoothed(total));
  std::vector<decltype(into(outputs[0]) = 1.0 * smooth)> statements;
  statements.reserve(outputs.size());
  for (const Scalars& output : outputs)
    statements.push_back(into(output) = (1.0 + statements.size()) * smooth);
  return together(statements);
}

FUSE_DEVICE_SUITE(Shapes);

void expect_mix(const Device& device, int columns, int levels, int input_count, int output_count) {
  const auto grid = small_grid(device, columns, levels);
  std::vector<Scalars> inputs;
  inputs.reserve(input_count);
  for (int index = 0; index < input_count; ++index) inputs.push_back(ramp_field(grid, "", 1 + index));
  const int multiple = 2 + input_count * (input_count + 1) / 2;
  fused_and_unfused([&] {
    const auto outputs = make_like(std::vector<Scalars>(output_count, inputs[0]));
    materialize(mix(inputs, outputs));
    for (int index = 0; index < output_count; ++index) {
      EXPECT_TRUE(holds(outputs[index], [&](int column, int k) {
        return (1 + index) * multiple * smoothed_ramp(column, k, levels);
      }));
    }
  });
  EXPECT_TRUE(
      explain(mix(inputs, make_like(std::vector<Scalars>(output_count, inputs[0])))).starts_with("1 kernel"));
}

TEST_P(Shapes, NoColumns) {
  expect_mix(device, 0, 10, 2, 2);
  EXPECT_EQ(kernels_launched(), 0);
}
TEST_P(Shapes, OneColumn) { expect_mix(device, 1, 63, 2, 2); }
TEST_P(Shapes, ThirtyThreeColumns) { expect_mix(device, 33, 10, 2, 2); }
TEST_P(Shapes, ThreeHundredThousandColumns) { expect_mix(device, 300'000, 3, 1, 1); }
TEST_P(Shapes, FortyInputsOn256Levels) { expect_mix(device, 9, 256, 40, 1); }
TEST_P(Shapes, AHundredOutputs) { expect_mix(device, 9, 63, 2, 100); }
TEST_P(Shapes, APlanTooLongForAKernelsArgument) { expect_mix(device, 33, 10, 700, 2); }
TEST_P(Shapes, AColumnTooTallForSharedMemory) { expect_mix(device, 3, 4096, 20, 2); }
TEST_P(Shapes, TheMostLevelsThatAGridCanHave) { expect_mix(device, 2, 65'535, 1, 1); }

TEST_P(Shapes, AValueDoubledThirtyDeep) {
  fused_and_unfused([&] {
    const auto a = ramp_field(small_grid(device));
    auto e = lazy(a + a);
    for (int depth = 1; depth < 30; ++depth) e = lazy(e + e);
    EXPECT_TRUE(holds_ramp(materialize(e), 1 << 30));
  });
  EXPECT_EQ(kernels_launched(), 1 + 31);
}

TEST_P(Shapes, AChainTwentyThousandDeep) {
  const auto a = ramp_field(small_grid(device, 2, 3));
  auto e = lazy(a + a);
  for (int depth = 2; depth < 20'000; ++depth) e = lazy(e + a);
  EXPECT_TRUE(holds_ramp(materialize(e), 20'000));
}

struct Table {
  double entries[5120];
};

struct LookUp {
  FUSE_HD double operator()(const Table& table, double index) const {
    return table.entries[static_cast<int>(index)];
  }
};

TEST_P(Shapes, AParameterStructOfFortyKilobytes) {
  static_assert(sizeof(Table) == std::size_t{40} * 1024);
  Table table{};
  for (int index = 0; index < 5120; ++index) table.entries[index] = 3 * index;
  const auto index = make_field(small_grid(device, 80, 64), centers).fill([](const Position& p) {
    return 64 * p.column + p.level;
  });
  EXPECT_TRUE(holds(materialize(pointwise(LookUp{})(table, index)),
                    [](int column, int k) { return 3 * (64 * column + k); }));
}

/// All its values stay live through a loop whose length the compiler cannot know.
struct ManyRegisters {
  static constexpr int count = 100;
  int rounds;

  FUSE_HD double operator()(double x) const {
    double values[count];
    FUSE_DETAIL_UNROLL
    for (int i = 0; i < count; ++i) values[i] = x + i * i;
    for (int round = 0; round < rounds; ++round) {
      FUSE_DETAIL_UNROLL
      for (int i = 0; i < count; ++i) values[i] = 0.5 * (values[i] + values[(i + 37) % count]);
    }
    return values[0];
  }
};

TEST_P(Shapes, APointFunctionThatNeedsManyRegisters) {
  constexpr ManyRegisters function{12};
  for (const int levels : {10, 300}) {
    const auto a = ramp_field(small_grid(device, 3, levels));
    const auto want = table_like(a, [&](int column, int k) { return function(ramp(column, k)); });
    EXPECT_LT(scaled_error(materialize(pointwise(function)(a)).to_host(), want), 1e-14);
  }
}

TEST_P(Shapes, SurfaceFieldsAndProfilesUnderStencils) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device, 33, 40);
    const auto s = ramp_field(grid, "s", 1, surface);
    const auto profile = make_profile(grid, centers).fill([](const Position& p) { return ramp(0, p.level); });
    const auto result = materialize(smoothed(s * profile) + smoothed(profile) + to_centers(s));
    EXPECT_TRUE(holds(result, [](int column, int k) {
      return (ramp(column, 0) + 1) * smoothed_ramp(0, k, 40) + ramp(column, 0);
    }));
  });
}

// Each field is done with before the next is needed, so a GPU loads them as it goes; under a mask it loads
// them only where that holds.
TEST_P(Shapes, ManyTracersUpdatedInPlaceUnderAMask) {
  for (const int levels : {10, 63, 300}) {
    const auto grid = small_grid(device, 70, levels);
    const auto even =
        make_field<bool>(grid, surface).fill([](const Position& p) { return p.column % 2 == 0; });
    std::vector<Scalars> tracers;
    tracers.reserve(12);
    for (int index = 1; index <= 12; ++index) tracers.push_back(ramp_field(grid, {}, index));
    const auto update =
        (into(tracers) += map_state(tracers, [](const Scalars& q) { return smoothed(lazy(q + q)); }));
    for (const bool masked : {false, true}) {
      for (int index = 1; index <= 12; ++index)
        tracers[index - 1].from_host(ramp_field(grid, {}, index).to_host());
      StatementList<decltype(when(even, update))> chosen{when(even, update)};
      if (!masked) chosen[0] = update;
      const detail::Plan plan = detail::make_plan(*chosen[0].node, {});
      EXPECT_EQ(plan.kernels[0].waits.empty(), masked || !device.is_gpu());
      EXPECT_EQ(plan.kernels[0].loads.size(), masked ? 1 : 12);
      materialize(chosen);
      for (int index = 1; index <= 12; ++index) {
        EXPECT_TRUE(holds(tracers[index - 1], [&](int column, int k) {
          return index *
                 (ramp(column, k) + (!masked || column % 2 == 0 ? 2 * smoothed_ramp(column, k, levels) : 0));
        }));
      }
    }
  }
}

FUSE_DEVICE_SUITE(Compilers);

TEST_P(Compilers, ShareFieldsAndSayWhenAFileCannotReachTheGpu) {
  const auto a = ramp_field(small_grid(device));
  if (device.is_gpu()) {
    EXPECT_TRUE(throws_with([&] { double_without_cuda(a); }, "compiled without CUDA"));
  } else {
    double_without_cuda(a);
  }
  // The same statement, whose code both files hold.
  materialize(a, a + a);
  EXPECT_TRUE(holds_ramp(a, device.is_gpu() ? 2 : 4));
  EXPECT_EQ(first_value_without_cuda(a), device.is_gpu() ? 2 : 4);
}

/// A float or double whose bytes are all 0xFF is a NaN.
template <class F>
void poison_padding(const F& field) {
  const detail::ScalarArray& array = detail::Access::inside(field)->front();
  detail::Runtime& runtime = *detail::Access::inside(field.grid().device());
  const std::size_t used = array.rows * sizeof(typename F::Value);
  const std::vector<unsigned char> poison(array.column_bytes - used, 0xFF);
  for (std::int64_t column = 0; column < array.columns && !poison.empty(); ++column) {
    runtime.upload(array.buffer.data() + column * array.column_bytes + used, poison.data(), poison.size());
  }
}

FUSE_DEVICE_SUITE(Nans);

TEST_P(Nans, InPaddingUnreadFacesOrTheUntakenSideOfWhereReachNoResult) {
  for (const int levels : {2, 5, 10, 33, 63}) {
    for (const bool unfused : {false, true}) {
      const ScopedOptions options({.unfused = unfused, .check_finite = true});
      const auto grid = small_grid(device, 5, levels);
      const auto a = ramp_field(grid);
      const auto bad = make_field(grid, centers).fill([](const Position&) { return not_a_number; });
      const auto flux = make_field(grid, faces).fill([&](const Position& p) {
        return p.level % levels == 0 ? not_a_number : 2.0;
      });
      poison_padding(a);
      poison_padding(flux);
      const auto inner = make_like(a);
      const auto chosen = make_like(a);
      const auto total = make_field(grid, surface);
      materialize(into(inner) = to_centers(set_boundary(lazy(to_faces(a)) * flux, set_value(0))),
                  into(chosen) = where(a > 0, smoothed(a), bad), into(total) = integrate_z(a));
      EXPECT_TRUE(holds(inner, [&](int column, int k) {
        const auto face = [&](int j) { return j % levels == 0 ? 0 : ramp(column, j - 1) + ramp(column, j); };
        return (face(k) + face(k + 1)) / 2;
      }));
      EXPECT_TRUE(holds(chosen, [&](int column, int k) { return smoothed_ramp(column, k, levels); }));
      const int squares = (levels - 1) * levels * (2 * levels - 1) / 6;
      EXPECT_TRUE(holds(total, [&](int column, int) { return levels * ramp(column, 0) + squares; }));
    }
  }
}

/// Zero for the CPU.
std::size_t free_gpu_bytes([[maybe_unused]] const Device& device) {
  std::size_t available = 0;
#ifdef __CUDACC__
  std::size_t total = 0;
  if (device.is_gpu()) FUSE_DETAIL_CUDA(cudaMemGetInfo(&available, &total));
#endif
  return available;
}

FUSE_DEVICE_SUITE(Memory);

TEST_P(Memory, HugeFieldOfMoreThanTwoToThe31Values) {
  constexpr int levels = 4096;
  constexpr int columns = (1 << 19) + 100;
  if (free_gpu_bytes(device) < std::size_t{10} << 30) GTEST_SKIP() << "needs a GPU with 10 GiB free";
  const auto grid = small_grid<float>(device, columns, levels);
  const auto s = make_field(grid, surface).fill([](const Position& p) { return p.column; });
  const auto profile = make_profile(grid, centers).fill([](const Position& p) { return p.level; });
  const auto a = materialize(s + profile);
  ASSERT_GT(a.size(), std::size_t{1} << 31);
  const auto errors = make_like(s);
  const auto highest = make_like(s);
  materialize(into(errors) = integrate_z(abs(a - (s + profile))), into(highest) = at_top(a));
  EXPECT_TRUE(holds_ramp(errors, 0));
  EXPECT_TRUE(holds(highest, [](int column, int) { return column + levels - 1; }));
}

TEST_P(Memory, HugeFieldsThatExhaustTheGpuThrowAndLeaveItUsable) {
  if (!device.is_gpu()) GTEST_SKIP() << "the operating system decides what happens when the host runs out";
  const auto grid =
      small_grid(device, static_cast<std::int64_t>(free_gpu_bytes(device) / 5 / (8 << 15)), 1 << 15);
  std::vector<Scalars> fields;
  const auto take_all = [&] {
    for (int count = 0; count < 100; ++count)
      fields.push_back(make_field(grid, centers));  // NOLINT(performance-inefficient-vector-operation)
  };
  ASSERT_TRUE(throws_with(take_all, "out of memory"));
  {
    const ScopedOptions options({.unfused = true});
    EXPECT_TRUE(throws_with([&] { materialize(mix({fields[0]}, {fields[1]})); }, "out of memory"));
  }
  fields.clear();
  expect_mix(device, 33, 10, 2, 2);
}

TEST_P(Memory, BeyondTheDevicesSizeThrowsAndLeavesItUsable) {
  // Through the allocator itself, since a grid with room for such a field is slow to make.
  const auto allocate = [&] { return detail::Buffer(detail::Access::inside(device), std::size_t{1} << 50); };
  EXPECT_TRUE(throws_with(allocate, "out of memory"));
  EXPECT_TRUE(throws_with([&] { return small_grid(device, std::int64_t{1} << 31); }, "2147483648"));
  EXPECT_TRUE(throws_with([&] { return small_grid(device, 1, 65'536); }, "65536"));
  expect_mix(device, 33, 10, 2, 2);
}

TEST_P(Memory, BeyondWhatOneColumnMayUseThrowsBeforeAnythingIsWritten) {
  const auto a = ramp_field(small_grid(device, 1, 65'535));
  // Each of these values is read again after all the others are made.
  std::vector<decltype(lazy(a + a))> values{lazy(a + a)};
  while (values.size() < 2100) values.push_back(lazy(values.back() + a));
  auto total = values.back();
  for (const auto& value : values) total = lazy(total + value);
  EXPECT_TRUE(throws_with([&] { materialize(a, total); }, "materialize it in several calls"));
  EXPECT_TRUE(holds_ramp(a, 1));
}

FUSE_DEVICE_SUITE(HostThreads);

TEST_P(HostThreads, MaterializeAtOnceOnOneGridOrTwo) {
  constexpr int calls = 40;
  const auto common = small_grid(device, 50, 20);
  for (const auto& other : {common, small_grid(device, 33, 70)}) {
    // Unfused calls borrow their temporaries from the grid, and checked ones share its record of failures.
    const auto work = [](const Grid<double>& grid, double factor) {
      const auto step = ramp_field(grid, "step", factor);
      const auto a = make_like(step);
      for (int call = 0; call < calls; ++call) {
        const ScopedOptions options({.unfused = call % 4 != 0, .check_finite = call % 3 == 0});
        materialize(a, lazy(lazy(a + step) + step));
      }
      EXPECT_TRUE(holds_ramp(a, 2 * calls * factor));
    };
    const std::jthread first(work, common, 1);
    const std::jthread second(work, other, -3);
  }
}

}  // namespace
}  // namespace fuse::testing
