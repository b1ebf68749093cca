// Needs MPI
// Each rank also runs the whole problem alone, and must find the same bits in its share of it.
#include <mpi.h>

#include <fuse/grid/shares/gather.hpp>
#include <fuse/horizontal.hpp>
#include <fuse/mpi/distribute.hpp>
#include <fuse/ops/column/random.hpp>
#include <fuse/reduce.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "embedding/own_memory.hpp"
#include "mpi/on_ranks.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;

std::vector<Columns> meshes() {
  return {cubed_sphere({1, 2}), cubed_sphere({3, 4}), cubed_sphere({4, 3}), periodic_box({{5, 3}, 4, {5, 3}}),
          periodic_box({{1, 4}, 2, {1, 4}})};
}

/// Stands for an MPI that reads a GPU's memory, by copying for it.
class GpuAware : public detail::MpiRanks {
 public:
  explicit GpuAware(Device device) : MpiRanks(MPI_COMM_WORLD), device_(std::move(device)) {}
  [[nodiscard]] bool reads_gpu_memory() const override { return true; }
  [[nodiscard]] std::unique_ptr<detail::Exchange> exchange_with(
      const std::vector<detail::Neighbour>& neighbours, int record_bytes) const override {
    auto staged = std::make_unique<Staged>();
    staged->runtime = detail::Access::inside(device_).get();
    staged->inner = MpiRanks::exchange_with(neighbours, record_bytes);
    for (const detail::Neighbour& neighbour : neighbours) {
      staged->out.resize(staged->out.size() + std::size_t{1} * neighbour.sent * record_bytes);
      staged->in.resize(staged->in.size() + std::size_t{1} * neighbour.received * record_bytes);
    }
    return staged;
  }

 private:
  struct Staged : detail::Exchange {
    void start(const std::byte* from, std::byte* to) override {
      if (runtime->is_gpu() && detail::environment_switch("FUSE_MPI_THROUGH_HOST")) {
        EXPECT_FALSE(runtime->reaches(from) || runtime->reaches(to));
        target = nullptr;
        return inner->start(from, to);
      }
      EXPECT_TRUE(runtime->reaches(from) && runtime->reaches(to));
#ifdef __CUDACC__
      // Such an MPI asks for these handles in order to copy between the GPUs of one machine.
      for (const std::byte* memory : {from, static_cast<const std::byte*>(to)}) {
        cudaIpcMemHandle_t handle{};
        if (runtime->is_gpu()) FUSE_DETAIL_CUDA(cudaIpcGetMemHandle(&handle, const_cast<std::byte*>(memory)));
      }
#endif
      runtime->download(out.data(), from, out.size());
      inner->start(out.data(), in.data());
      target = to;
    }
    void finish() override {
      inner->finish();
      if (target != nullptr) runtime->upload(target, in.data(), in.size());
    }
    detail::Runtime* runtime = nullptr;
    std::unique_ptr<detail::Exchange> inner;
    std::vector<std::byte> out, in;
    std::byte* target = nullptr;
  };
  Device device_;
};

class Distributed : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (device.is_gpu()) device = gpu_of_rank(MPI_COMM_WORLD);
  }

  /// `work(grid)` gives values for each column.
  template <class Real, class Work>
  void expect_same_bits(const Work& work) {
    for (const Columns& whole : meshes()) {
      const Levels levels = uniform_levels(5, 0, 1);
      const auto expected = work(Grid<Real>(whole, levels, device));
      for (const Columns& own :
           {distribute(whole, MPI_COMM_WORLD), detail::share_out(whole, std::make_shared<GpuAware>(device))})
        fused_and_unfused([&] { EXPECT_EQ(work(Grid<Real>(own, levels, device)), own_part(own, expected)); });
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Distributed, ::testing::Values("cpu", "cuda"),
                         [](const auto& parameter) { return std::string(parameter.param); });

// The whole grid is just large enough to be specialised by default, and a share of it is not.
TEST_P(Distributed, AllSharesOfAGridGetTheEngineOfTheWhole) {
  const auto sources = [&](const Columns& columns) {
    const auto x = make_field(Grid<double>(columns, uniform_levels(64, 0, 1), device), centers);
    return explain_source(into(x) = square(lazy(x + 1)));
  };
  const Columns whole = periodic_box({{32, 16}, 4, {1, 1}});
  const std::vector<std::string> expected = sources(whole);
  EXPECT_EQ(expected.at(0).empty(), !device.is_gpu() || !detail::why_no_compiler().empty());
  EXPECT_EQ(sources(distribute(whole, MPI_COMM_WORLD)), expected);
}

TEST_P(Distributed, DiffusionWithMasksAndColumnWork) {
  expect_same_bits<double>([](const auto& grid) {
    const auto a = noise(grid, 1), b = noise(grid, 2);
    const auto mask = at_bottom(noise(grid, 3)) > 1.5;
    const Prepared step =
        prepare(in_order(into(a) = dss(a + 0.01 * div_h(grad_h(dss(a * b)), weak)),
                         into(a) += 0.1 * integrate_z(a), when(mask, into(b) = dss(a * b))));
    for (int pass = 0; pass < 3; ++pass) step.run();
    return materialize(a + b).to_host();
  });
}

TEST_P(Distributed, TheLimiterInFloat) {
  expect_same_bits<float>([](const auto& grid) {
    const auto q = noise(grid, 4), rho = noise(grid, 5);
    return materialize(dss(limit_tracer(rho * (2 * noise(grid, 6) - 1.5), rho, neighbor_bounds(q))))
        .to_host();
  });
}

TEST_P(Distributed, ViewsOfTheUsersArrays) {
  expect_same_bits<double>([&](const auto& grid) {
    const std::int64_t count = grid.columns().count();
    const OwnMemory<double> memory(device, Values(count * 5));
    const auto x = make_view(grid, centers, memory.data(), {.column = 1, .level = count, .top_down = true});
    x.from_host(noise(grid, 7).to_host());
    materialize(into(x) = dss(x));
    return x.to_host();
  });
}

TEST_P(Distributed, ReductionsCoverAllRanks) {
  std::vector<Columns> all = meshes();
  all.emplace_back(37);
  for (const Columns& whole : all) {
    const auto totals = [&](const Columns& columns) {
      const auto x = noise(Grid<double>(columns, uniform_levels(3, 0, 1), device), 8) - 1.5;
      return reduce(integral(x), min(x), max(x), any(x > 0.49));
    };
    EXPECT_EQ(totals(distribute(whole, MPI_COMM_WORLD)), totals(whole));
  }
}

TEST_P(Distributed, RandomNumbersAndTheirProfilesIgnoreTheRanks) {
  expect_same_bits<double>([](const auto& grid) {
    const auto x = RandomNumbers(grid, 7).uniform(centers, 3);
    const auto [mean, low] = reduce(level_mean(x), level_min(x));
    return materialize((x - mean) / low + make_column_index(grid)).to_host();
  });
}

TEST_P(Distributed, OnlyItsOwnerReportsAColumn) {
  const Grid<double> grid(distribute(cubed_sphere({1, 2}), MPI_COMM_WORLD), uniform_levels(2, 0, 1), device);
  const auto x = noise(grid, 9), y = noise(grid, 10);
  for (int bad = 0; bad < 24; ++bad) {
    y.fill([&](const Position& at) { return grid.columns().index_in_whole(at.column) == bad ? -1 : 1; });
    materialize(require(dss(x) * y > 0, "negative"));
    std::int64_t reported = -1, expected = -1;
    try {
      synchronize(grid);
    } catch (const KernelError& error) {
      reported = error.column();
    }
    for (int column = 0; column < grid.columns().count(); ++column)
      if (grid.columns().index_in_whole(column) == bad) expected = column;
    EXPECT_EQ(reported, expected);
  }
}

TEST_P(Distributed, GatheringAndScatteringKeepTheWholesOrder) {
  const Columns own = distribute(cubed_sphere({3, 2}), MPI_COMM_WORLD);
  Values whole(own.whole().count() * 3);
  std::iota(whole.begin(), whole.end(), 0);
  EXPECT_EQ(detail::scatter_columns(own, whole, 3), own_part(own, whole));
  EXPECT_EQ(detail::gather_columns(own, own_part(own, whole), 3), own.rank() == 0 ? whole : Values{});
}

TEST_P(Distributed, MemoryFallsWithTheRanksAndStaysPut) {
  const auto bytes = [&](const Columns& columns) {
    const std::int64_t before = bytes_allocated();
    const Grid<double> grid(columns, uniform_levels(32, 0, 1), device);
    const auto x = make_field(grid, centers);
    const Prepared step = prepare(into(x) = dss(x));
    const std::int64_t prepared = bytes_allocated();
    step.run();
    EXPECT_EQ(bytes_allocated(), prepared);
    return static_cast<double>(prepared - before);
  };
  const Columns whole = cubed_sphere({30});
  EXPECT_LT(bytes(distribute(whole, MPI_COMM_WORLD)), 1.3 * bytes(whole) / rank_count());
}

// Each rank has a stretch of a ring, and gets two columns at either end.
TEST_P(Distributed, ExplainShowsTheHalo) {
  const Columns strips = distribute(periodic_box({{8 * rank_count(), 1}, 2, {1, 1}}), MPI_COMM_WORLD);
  const auto x = make_field(Grid<double>(strips, uniform_levels(4, 0, 1), device), centers);
  EXPECT_EQ(explain(into(x) = dss(x)).find("halo: 4 columns") != std::string::npos, rank_count() > 1);
}

TEST_P(Distributed, RefusesBadColumnsOnAllRanks) {
  const Columns own = distribute(Columns(8), MPI_COMM_WORLD);
  EXPECT_TRUE(throws_with([&] { return distribute(own.whole(), MPI_COMM_NULL); }, "MPI_COMM_NULL"));
  EXPECT_TRUE(
      throws_with([&] { return distribute(Columns(rank_count() - 1), MPI_COMM_WORLD); }, "too few for"));
  EXPECT_TRUE(throws_with([&] { return distribute(own, MPI_COMM_WORLD); }, "distributed already"));
  if (rank_count() > 1) {
    EXPECT_TRUE(
        throws_with([&] { return distribute(Columns(8 + own.rank()), MPI_COMM_WORLD); }, "same columns"));
  }
}

}  // namespace
}  // namespace fuse::testing

int main(int count, char** arguments) { return fuse::testing::run_on_all_ranks(count, arguments); }
