// Views of DLPack's tensors, borrowed and owned.
#include <gtest/gtest.h>

#if !__has_include(<dlpack/dlpack.h>)

TEST(Dlpack, NeedsItsHeader) { GTEST_SKIP() << "found no <dlpack/dlpack.h>; install libdlpack-dev"; }

#else

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "embedding/own_memory.hpp"
#include "embedding/stream.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

#ifdef DLPACK_FLAG_BITMASK_READ_ONLY
using Versioned = DLManagedTensorVersioned;
constexpr std::uint64_t read_only_flag = DLPACK_FLAG_BITMASK_READ_ONLY;
#else
/// Stands in for DLManagedTensorVersioned, which older headers lack.
struct Versioned {
  struct {
    std::uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
constexpr std::uint64_t read_only_flag = 1;
#endif

/// Another library's array of 4 columns of 3 levels, which starts one element into its memory.
template <class Managed = DLManagedTensor>
struct Producer {
  explicit Producer(const Device& device) : memory(device, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}) {
    managed.dl_tensor = {
        memory.data(), {device.is_gpu() ? kDLCUDA : kDLCPU, 0}, 2, {kDLFloat, 64, 1}, shape, nullptr,
        sizeof(double)};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<Producer*>(self->manager_ctx)->deletions; };
    if constexpr (requires { managed.version; }) managed.version = {1, 0};
  }

  OwnMemory<double> memory;
  std::int64_t shape[2] = {4, 3};
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): the constructor sets the device
  int deletions = 0;
};

double produced(int column, int k) { return 2 + 3 * column + k; }

FUSE_DEVICE_SUITE(Dlpack);

TEST_P(Dlpack, TensorsAreBorrowed) {
  const auto grid = small_grid(device, 4, 3);
  Producer producer(device);
  DLTensor& tensor = producer.managed.dl_tensor;
  EXPECT_TRUE(holds(make_view(grid, centers, tensor), produced));
  std::int64_t strides[] = {1, 4};
  tensor.strides = strides;
  EXPECT_TRUE(holds(make_view(grid, centers, tensor, {.top_down = true}),
                    [](int column, int k) { return 2 + column + 4 * (2 - k); }));
  EXPECT_EQ(producer.deletions, 0);
}

TEST_P(Dlpack, AStrideOfZeroBroadcastsAndOtherOverlapsAreRefused) {
  const auto grid = small_grid(device, 4, 3);
  Producer producer(device);
  DLTensor& tensor = producer.managed.dl_tensor;
  std::int64_t strides[] = {0, 1};
  tensor.strides = strides;
  EXPECT_TRUE(
      holds(materialize(make_view(grid, centers, tensor)), [](int /*column*/, int k) { return 2 + k; }));
  std::swap(strides[0], strides[1]);
  EXPECT_TRUE(
      holds(materialize(make_view(grid, centers, tensor)), [](int column, int /*k*/) { return 2 + column; }));
  strides[1] = 1;
  EXPECT_TRUE(throws_with([&] { return make_view<const double>(grid, centers, tensor); }, "to one place"));
}

TEST_P(Dlpack, TensorsThatDoNotFitAreRefused) {
  const auto grid = small_grid(device, 4, 3);
  Producer producer(device);
  DLTensor& tensor = producer.managed.dl_tensor;
  EXPECT_TRUE(throws_with([&] { return make_view(grid, surface, tensor); }, "rank 1, not 2"));
  tensor.device.device_type = device.is_gpu() ? kDLCPU : kDLCUDA;
  EXPECT_TRUE(throws_with([&] { return make_view(grid, centers, tensor); }, "on a device of type"));
  tensor.dtype.bits = 32;
  EXPECT_TRUE(throws_with([&] { return make_view(grid, centers, tensor); }, "values of 32 bits"));
}

template <class Managed>
void expect_deletion_after_last_use(const Device& device) {
  const auto grid = small_grid(device, 4, 3);
  const auto copy = make_field(grid, centers);
  Producer<Managed> producer(device);
  std::optional view = make_view(grid, centers, &producer.managed);
  std::optional expression = lazy(2 * *view);
  std::optional prepared = prepare(into(*view) = -*view);
  std::optional part = slice(grid, *view, 0);

  view.reset();
  prepared->run();
  prepared.reset();
  materialize(copy, *expression);
  expression.reset();
  EXPECT_TRUE(holds(*part, [](int column, int k) { return -produced(column, k); }));
  EXPECT_EQ(producer.deletions, 0);
  part.reset();
  EXPECT_EQ(producer.deletions, 1);
  EXPECT_TRUE(holds(copy, [](int column, int k) { return -2 * produced(column, k); }));
}

TEST_P(Dlpack, ManagedTensorsAreDeletedAfterTheirLastUse) {
  expect_deletion_after_last_use<DLManagedTensor>(device);
  expect_deletion_after_last_use<Versioned>(device);
}

TEST_P(Dlpack, AnExpressionOrAPreparedCallAloneKeepsATensor) {
  const auto grid = small_grid(device, 4, 3);
  const auto copy = make_field(grid, centers);
  Producer first(device), second(device);
  {
    const auto expression = lazy(2 * make_view(grid, centers, &first.managed));
    const Prepared prepared = prepare(copy, make_view(grid, centers, &second.managed));
    prepared.run();
    EXPECT_EQ(first.deletions + second.deletions, 0);
  }
  EXPECT_EQ(first.deletions, 1);
  EXPECT_EQ(second.deletions, 1);
  EXPECT_TRUE(holds(copy, produced));
}

TEST_P(Dlpack, ManagedTensorsTakeAnOrderAndNeedNoDeleter) {
  Producer producer(device);
  producer.managed.deleter = nullptr;
  EXPECT_TRUE(holds(make_view(small_grid(device, 3, 4), centers, &producer.managed, {.level_first = true}),
                    [](int column, int k) { return produced(k, column); }));
}

TEST_P(Dlpack, RefusedTensorsStayTheCallers) {
  const auto grid = small_grid(device, 4, 3);
  Producer<Versioned> producer(device);
  Versioned* tensor = &producer.managed;
  const auto view = [&] { return make_view(grid, centers, tensor); };
  std::int64_t overlapping[] = {1, 1};
  tensor->dl_tensor.strides = overlapping;
  EXPECT_TRUE(throws_with(view, "two of its values to one place"));
  tensor->dl_tensor.dtype.bits = 32;
  EXPECT_TRUE(throws_with(view, "values of 32 bits"));
  tensor->version.major = 2;
  EXPECT_TRUE(throws_with(view, "version 2 of DLPack"));
  tensor = nullptr;
  EXPECT_TRUE(throws_with(view, "null"));
  EXPECT_EQ(producer.deletions, 0);
}

TEST_P(Dlpack, AFlagOrAConstElementMakesAViewReadOnly) {
  const auto grid = small_grid(device, 4, 3);
  Producer<Versioned> flagged(device), plain(device);
  flagged.managed.flags = read_only_flag;
  for (const auto& x : {make_view(grid, centers, &flagged.managed, ArrayOrder{}, "x"),
                        make_view<const double>(grid, centers, &plain.managed, ArrayOrder{}, "x")}) {
    EXPECT_TRUE(throws_with([&] { materialize(into(x) = -x); }, "'x' is a read-only view"));
    EXPECT_TRUE(holds(x, produced));
  }
  EXPECT_EQ(flagged.deletions, 1);
  EXPECT_EQ(plain.deletions, 1);
}

#ifdef __CUDACC__
TEST_P(Dlpack, ATensorDroppedDuringACaptureIsDeletedAfterTheGraph) {
  if (!device.is_gpu()) GTEST_SKIP() << "graphs are the GPU's";
  const Stream stream;
  const auto grid = small_grid(gpu(0, {.stream = stream.handle}), 4, 3);
  const auto copy = make_field(grid, centers);
  Producer producer(device);
  synchronize(small_grid(device));
  {
    std::optional view = make_view(grid, centers, &producer.managed);
    const Graph graph(stream, [&] {
      materialize(copy, *view);
      view.reset();
    });
    graph.launch();
    EXPECT_TRUE(holds(copy, produced));
    EXPECT_EQ(producer.deletions, 0);
  }
  EXPECT_TRUE(comes_true(grid, [&] { return producer.deletions == 1; }));
}
#endif

/// The host, standing in for a device whose waits can be watched and can fail.
class WatchedRuntime final : public detail::Runtime {
 public:
  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] std::string name() const override { return "watched"; }
  void* allocate(std::size_t bytes, detail::Purpose purpose) override {
    return host_.allocate(bytes, purpose);
  }
  void release(void* memory, detail::Purpose purpose) noexcept override { host_.release(memory, purpose); }
  void upload(void* to, const void* from, std::size_t bytes) override { host_.upload(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { host_.download(to, from, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { host_.copy(to, from, bytes); }
  void copy_strided(const detail::StridedCopy& copy) override { host_.copy_strided(copy); }
  double seconds(void (*work)(const void*), const void* argument) override {
    return host_.seconds(work, argument);
  }
  [[nodiscard]] int tile_bytes() const override { return host_.tile_bytes(); }
  void wait() override {
    events += "wait;";
    if (broken) throw Error("the device is lost");
  }

  std::string events;
  bool broken = false;

 private:
  detail::CpuRuntime host_;
};

/// What happens when the last view of a tensor goes, with `condition` set on its device.
std::string events_of_release(bool WatchedRuntime::* condition = nullptr) {
  const auto runtime = std::make_shared<WatchedRuntime>();
  const auto device = detail::Access::make<Device>(runtime);
  Producer producer(device);
  producer.managed.manager_ctx = &runtime->events;
  producer.managed.deleter = [](DLManagedTensor* self) {
    *static_cast<std::string*>(self->manager_ctx) += "delete;";
  };
  {
    const auto view = make_view(small_grid(device, 4, 3), centers, &producer.managed);
    runtime->events.clear();
    if (condition != nullptr) (*runtime).*condition = true;
  }
  return runtime->events;
}

TEST(DlpackDeleter, FollowsAWait) { EXPECT_EQ(events_of_release(), "wait;delete;"); }
TEST(DlpackDeleter, FollowsAFailedWait) {
  EXPECT_EQ(events_of_release(&WatchedRuntime::broken), "wait;delete;");
}

}  // namespace
}  // namespace fuse::testing

#endif
