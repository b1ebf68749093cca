// Prepared calls, parameters, streams, graphs and unified memory.
#include <cmath>
#include <random>
#include <vector>

#include "embedding/stream.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Plain = Field<Grid<double>, Centers>;

/// Multiplies by `factor` so many times, and requires the result to be positive.
auto growth(const Plain& x, const Parameter<Grid<double>>& factor,
            const Parameter<Grid<double>, int>& passes) {
  return in_order(repeat(passes, into(x) = lazy(factor * x)), require(x > 0, "x is not positive"));
}

FUSE_DEVICE_SUITE(Schedule);

TEST_P(Schedule, APreparedCallRunsWithNewParametersAndAllocatesNothing) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto x = ramp_field(grid);
    const auto factor = make_parameter(grid, 2);
    const auto passes = make_parameter<int>(grid, 1);
    const Prepared step = prepare(growth(x, factor, passes));
    EXPECT_TRUE(holds_ramp(x, 1));

    const auto before = bytes_allocated();
    step.run();
    factor.set(3);
    passes.set(2);
    step.run();
    EXPECT_EQ(bytes_allocated(), before);
    EXPECT_TRUE(holds_ramp(x, 18));
    for (int run = 0; run < 2; ++run) {
      factor.set(0);
      step.run();
      EXPECT_TRUE(throws_with<KernelError>([&] { synchronize(grid); }, "x is not positive"));
    }
  });
}

// A GPU repeats the launch of an earlier call of the same form, and must tell when it may not.
TEST_P(Schedule, ARepeatedCallSeesItsOwnNumbersFieldsAndOrder) {
  const auto grid = small_grid(device);
  const Plain fields[] = {ramp_field(grid), ramp_field(grid), ramp_field(grid)};
  double factors[] = {1, 1, 1};
  std::mt19937 generator(8);
  for (int call = 0; call < 400; ++call) {
    const auto pick = [&] { return generator() % 3; };
    const auto a = pick(), b = (a + 1) % 3, c = pick(), d = pick();
    const double share = 0.25 * static_cast<double>(pick()), first = share * factors[c] + 0.5 * factors[d];
    const auto one = into(fields[a]) = lazy(share * fields[c]) + 0.5 * fields[d];
    const auto other = into(fields[b]) = -1.0 * fields[a];
    const bool ordered = pick() == 0;
    materialize(ordered ? in_order(one, other) : together(one, other));
    factors[b] = ordered ? -first : -factors[a];
    factors[a] = first;
    if (call % 4 != 3) continue;
    for (int index = 0; index < 3; ++index) {
      ASSERT_TRUE(holds_ramp(fields[index], factors[index])) << "after call " << call;
      fields[index].from_host(table_like(fields[index], ramp));
      factors[index] = 1;
    }
  }
}

TEST_P(Schedule, AStepperTakesItsTimeAndStepFromParameters) {
  const auto grid = small_grid(device);
  const auto x = ramp_field(grid);
  const auto time = make_parameter(grid, 0), dt = make_parameter(grid, 0);
  // A third-order method integrates this exactly.
  const Prepared step =
      prepare(ssp_rk3(x, [](const auto& /*state*/, const auto& t) { return 3 * t * t; }, time, dt));
  for (const double start : {0.0, 1.0, 3.0}) {
    time.set(start);
    dt.set(start + 1);
    step.run();
  }
  EXPECT_NEAR(x.to_host().back(), ramp(4, 10) + 7 * 7 * 7, 1e-11);
}

#ifdef __CUDACC__

TEST_P(Schedule, AGraphReplaysCallsAndReportsTheirFailures) {
  if (!device.is_gpu()) GTEST_SKIP() << "graphs are the GPU's";
  const Stream stream;
  const auto grid = small_grid(gpu(0, {.stream = stream.handle}));
  const auto x = ramp_field(grid);
  const auto factor = make_parameter(grid, 2);
  const auto passes = make_parameter<int>(grid, 1);
  const Prepared unfused = [&] {
    const ScopedOptions options({.unfused = true});
    return prepare(growth(x, factor, passes));
  }();

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  FUSE_DETAIL_CUDA(cudaStreamBeginCapture(stream.handle, cudaStreamCaptureModeGlobal));
  materialize(growth(x, factor, passes));
  unfused.run();
  EXPECT_TRUE(throws_with([&] { factor.set(5); }, "captured into a graph"));
  EXPECT_TRUE(throws_with([&] { static_cast<void>(make_field(grid, centers)); }, "captured into a graph"));
  FUSE_DETAIL_CUDA(cudaStreamEndCapture(stream.handle, &graph));
  FUSE_DETAIL_CUDA(cudaGraphInstantiate(&runnable, graph));
  EXPECT_TRUE(holds_ramp(x, 1));

  FUSE_DETAIL_CUDA(cudaGraphLaunch(runnable, stream.handle));
  factor.set(3);
  FUSE_DETAIL_CUDA(cudaGraphLaunch(runnable, stream.handle));
  EXPECT_TRUE(holds_ramp(x, 36));
  factor.set(0);
  FUSE_DETAIL_CUDA(cudaGraphLaunch(runnable, stream.handle));
  EXPECT_TRUE(throws_with<KernelError>([&] { synchronize(grid); }, "x is not positive"));
  FUSE_DETAIL_CUDA(cudaGraphExecDestroy(runnable));
  FUSE_DETAIL_CUDA(cudaGraphDestroy(graph));
}

#endif

TEST_P(Schedule, TheHostReachesUnifiedMemoryWhereItLies) {
  const auto grid = small_grid(device.is_gpu() ? gpu(0, {.unified_memory = true}) : cpu());
  const auto x = ramp_field(grid);
  prefetch(x, grid.device());
  materialize(growth(x, make_parameter(grid, 2), make_parameter<int>(grid, 1)));
  prefetch(x, cpu());
  synchronize(grid);
  const ArrayOf<double> array = array_of(x);
  EXPECT_EQ(array.data[3 * array.strides.column + 7 * array.strides.level], 2 * ramp(3, 7));
  array.data[array.strides.column] = 0.5;
  materialize(growth(x, make_parameter(grid, 2), make_parameter<int>(grid, 1)));
  EXPECT_TRUE(holds(x, [](int column, int k) { return column == 1 && k == 0 ? 1 : 4 * ramp(column, k); }));
}

}  // namespace
}  // namespace fuse::testing
