// fuse among a program's own CUDA calls: captures, streams for each thread, and errors left behind.
#include <cstdint>
#include <fuse/reduce.hpp>
#include <optional>
#include <thread>

#include "embedding/stream.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"

namespace fuse::testing {
namespace {

class Streams : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(, Streams, ::testing::Values("cuda"),
                         [](const auto& parameter) { return std::string(parameter.param); });

#ifndef __CUDACC__

TEST_P(Streams, NeedNvcc) { FAIL() << "the fixture skips this"; }

#else

std::uint64_t bytes_in_use() {
  cudaMemPool_t pool{};
  std::uint64_t bytes = 0;
  FUSE_DETAIL_CUDA(cudaDeviceSynchronize());
  FUSE_DETAIL_CUDA(cudaDeviceGetDefaultMemPool(&pool, 0));
  FUSE_DETAIL_CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
  return bytes;
}

TEST_P(Streams, AFieldDroppedDuringACaptureLastsAsLongAsTheGraph) {
  for (const bool unified : {false, true}) {
    const Stream stream;
    const auto grid = small_grid(gpu(0, {.stream = stream.handle, .unified_memory = unified}));
    const auto sum = make_field(grid, centers);
    const std::uint64_t before = bytes_in_use();
    {
      std::optional term = ramp_field(grid);
      const Graph graph(stream, [&] {
        materialize(into(sum) += *term);
        term.reset();
      });
      synchronize(grid);
      // This would take the place of the field, had that been freed.
      const auto newcomer = make_field(grid, centers);
      graph.launch();
      graph.launch();
      EXPECT_TRUE(holds_ramp(sum, 2));
    }
    EXPECT_TRUE(comes_true(grid, [&] { return bytes_in_use() == before; }));
  }
}

TEST_P(Streams, ACapturedCallWithColumnsAcrossLanesGetsScratchOfItsOwn) {
  const ScopedOptions options({.mapping = Mapping::columns_across_lanes});
  const Stream stream;
  const auto grid = small_grid(gpu(0, {.stream = stream.handle}));
  const auto x = ramp_field(grid);
  const Graph graph(stream, [&] { materialize(into(x) += x); });
  graph.launch();
  materialize(into(x) += x);
  graph.launch();
  EXPECT_TRUE(holds_ramp(x, 8));
}

TEST_P(Streams, AKernelCanBeSpecialisedDuringACapture) {
  if (const std::string cause = detail::why_no_compiler(); !cause.empty()) GTEST_SKIP() << cause;
  const ScopedOptions options({.engine = Engine::specialised_only});
  const Stream stream;
  const auto x = ramp_field(small_grid(gpu(0, {.stream = stream.handle})));
  const Graph graph(stream, [&] { materialize(into(x) += lazy(x + x)); });
  graph.launch();
  graph.launch();
  EXPECT_TRUE(holds_ramp(x, 9));
}

TEST_P(Streams, AFieldOfAnotherStreamCanBeDroppedDuringACapture) {
  for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    const Stream stream(flags), third;
    const auto grid = small_grid(gpu(0, {.stream = stream.handle}));
    const auto x = ramp_field(grid);
    for (const Device& other : {gpu(), gpu(0, {.stream = third.handle})}) {
      const auto other_grid = small_grid(other);
      const std::uint64_t before = bytes_in_use();
      std::optional dropped = ramp_field(other_grid);
      const Graph graph(stream, [&] {
        dropped.reset();
        materialize(into(x) += x);
      });
      graph.launch();
      EXPECT_TRUE(comes_true(other_grid, [&] { return bytes_in_use() == before; }));
    }
    EXPECT_TRUE(holds_ramp(x, 4));
  }
}

TEST_P(Streams, AGridWithAFailureCanBeDroppedDuringTheCaptureOfAnotherStream) {
  const Stream stream;
  std::optional x = ramp_field(small_grid(device));
  materialize(require(*x < 0, "x is positive"));
  ::testing::internal::CaptureStderr();
  const Graph graph(stream, [&] { x.reset(); });
  EXPECT_NE(::testing::internal::GetCapturedStderr().find("x is positive"), std::string::npos);
}

__global__ void dawdle() {
  for (int nap = 0; nap < 100; ++nap) __nanosleep(1'000'000);
}

TEST_P(Streams, WorkOnTheStreamsOfTwoThreadsKeepsItsOrder) {
  const auto grid = small_grid(gpu(0, {.stream = cudaStreamPerThread}));
  const auto x = ramp_field(grid);
  // Unfused, both calls borrow the same temporary.
  const auto step = [&](double factor, double offset) {
    const ScopedOptions options({.unfused = true});
    materialize(x, lazy(factor * x) + offset);
  };
  step(1, 0);
  dawdle<<<1, 1, 0, cudaStreamPerThread>>>();
  step(2, 0);
  std::thread([&] {
    step(1, 1);
    EXPECT_TRUE(holds_ramp(x, 2, 1));
  }).join();
}

TEST_P(Streams, AnErrorLeftByAnotherCallIsNeitherBlamedOnALaunchNorCleared) {
  const auto grid = small_grid(device, 2, 2);
  const auto x = make_field(grid, centers).from_host({1, 7, 3, 4});
  // Only the first call sets the kernel's attributes, and CUDA itself clears the error then.
  for (int call = 0; call < 2; ++call) {
    ASSERT_EQ(cudaSetDevice(1 << 20), cudaErrorInvalidDevice);
    EXPECT_EQ(reduce(max(2 * x)), 14);
  }
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

// It runs in a new process, in which nothing has touched the GPU.
TEST_P(Streams, AskingWhetherAGpuIsInUseDoesNotStartIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto states = [&] {
    const bool before = detail::has_context(0) || detail::has_context(0);
    synchronize(small_grid(device));
    std::exit(!before && detail::has_context(0) ? 0 : 1);
  };
  EXPECT_EXIT(states(), ::testing::ExitedWithCode(0), "");
}

#endif

}  // namespace
}  // namespace fuse::testing
