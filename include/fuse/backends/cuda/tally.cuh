// Reduces one value for each column to a single one, on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cub/block/block_reduce.cuh>

#include <fuse/device/cuda_runtime.cuh>
#include <fuse/grid/grid_data.hpp>
#include <fuse/values/tally.hpp>

namespace fuse::detail {

inline constexpr int tally_threads = 256;
static_assert(Tally::counter_count <= tally_threads, "each counter has a thread of its own");

template <class Real, int Count>
struct TallyJobs {
  TallyJob<Real> jobs[Count];
};

struct HigherKey {
  __device__ Tally::Amount operator()(Tally::Amount a, Tally::Amount b) const { return a < b ? b : a; }
};

/// Adds to a counter in shared memory, half by half. An atomic sum of all 64 bits would be a loop there, in
/// which the threads keep undoing each other's tries.
__device__ inline void add_in_halves(Tally::Amount& counter, Tally::Amount amount) {
  auto* halves = reinterpret_cast<unsigned*>(&counter);
  const auto low = static_cast<unsigned>(amount);
  const bool carries = atomicAdd(&halves[0], low) + low < low;
  atomicAdd(&halves[1], static_cast<unsigned>(amount >> 32) + (carries ? 1 : 0));
}

/// Each row of blocks does one job.
template <class Real, int Count>
__global__ void __launch_bounds__(tally_threads)
    tally_kernel(const __grid_constant__ TallyJobs<Real, Count> all, std::int64_t columns, Tally* tallies) {
  using BlockReduce = cub::BlockReduce<Tally::Amount, tally_threads>;
  __shared__ typename BlockReduce::TempStorage storage;
  __shared__ Tally::Amount counters[Tally::counter_count];
  const TallyJob<Real> job = all.jobs[blockIdx.y];
  Tally& tally = tallies[blockIdx.y];

  if (threadIdx.x < Tally::counter_count) counters[threadIdx.x] = 0;
  __syncthreads();
  Tally::Amount highest = 0;
  for (std::int64_t column = blockIdx.x * tally_threads + threadIdx.x; column < columns;
       column += gridDim.x * tally_threads) {
    const NumberParts number = job.number(column);
    if (job.adds()) {
      Tally::spread(number,
                    [&](int counter, Tally::Amount amount) { add_in_halves(counters[counter], amount); });
    } else {
      highest = HigherKey{}(highest, number.key);
    }
  }
  highest = BlockReduce(storage).Reduce(highest, HigherKey{});
  __syncthreads();
  if (threadIdx.x == 0) atomicMax(&tally.highest_key, highest);
  if (threadIdx.x < Tally::counter_count && counters[threadIdx.x] != 0)
    atomicAdd(&tally.counters[threadIdx.x], counters[threadIdx.x]);
}

template <class Real, int Count>
void tally_on_gpu(const GridData& grid, const TallyJob<Real> (&jobs)[Count], Tally (&tallies)[Count]) {
  auto& runtime = static_cast<CudaRuntime&>(*grid.runtime());
  TallyJobs<Real, Count> all{};
  for (int job = 0; job < Count; ++job) all.jobs[job] = jobs[job];
  const Buffer results(grid.runtime(), sizeof tallies);
  const dim3 blocks(2 * runtime.properties().multiProcessorCount, Count);
  runtime.queue().launch(tally_kernel<Real, Count>, blocks, tally_threads, all, grid.columns.count(),
                         reinterpret_cast<Tally*>(results.data()));
  ++runtime.kernels_launched;
  runtime.download(tallies, results.data(), sizeof tallies);
}

}  // namespace fuse::detail
