// Distributes a grid over the ranks of an MPI communicator. This header needs the CMake target fuse::mpi.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <utility>

#include <fuse/fuse.hpp>
#include <fuse/grid/shares/share.hpp>
#include <fuse/mpi/ranks.hpp>

namespace fuse {

/// Returns the calling rank's share of `whole`. That is a stretch of a space-filling curve through the
/// elements, or a range of independent columns. All ranks must call it with the same columns.
///
/// On a grid made from the result, some work is collective, so that all ranks must do it: `reduce`, reading
/// and writing files, and calls with `dss` or `neighbor_bounds`.
[[nodiscard]] inline Columns distribute(const Columns& whole, MPI_Comm communicator) {
  detail::check_communicator(communicator, "distribute");
  if (detail::share_of(whole) != nullptr) detail::refuse({"these columns are distributed already"});
  auto ranks = std::make_shared<const detail::MpiRanks>(communicator);
  const detail::Elements& elements = detail::elements_of(whole);
  // The highest of the ranks' complements is the complement of their lowest number, so one reduction finds
  // both the highest and the lowest. They are equal only if all ranks agree.
  std::uint64_t sizes[8] = {
      static_cast<std::uint64_t>(whole.count()), static_cast<std::uint64_t>(elements.per_edge),
      static_cast<std::uint64_t>(elements.nodes_per_edge), static_cast<std::uint64_t>(elements.box_rows)};
  for (int index = 0; index < 4; ++index) sizes[4 + index] = ~sizes[index];
  ranks->take_highest(sizes, 8);
  for (int index = 0; index < 4; ++index) {
    if (sizes[index] != ~sizes[4 + index])
      detail::refuse(
          {"distribute needs the same columns on all ranks, but they differ in their number or their "
           "elements"});
  }
  return detail::share_out(whole, std::move(ranks));
}

inline namespace FUSE_DETAIL_COMPILER {

/// Deals a machine's GPUs out to its ranks in turn, so ranks share a GPU only if they outnumber the GPUs. All
/// ranks of the communicator must call it.
[[nodiscard]] inline Device gpu_of_rank(MPI_Comm communicator, const GpuOptions& options = {}) {
  detail::check_communicator(communicator, "gpu_of_rank");
  MPI_Comm machine = MPI_COMM_NULL;
  int rank = 0;
  FUSE_DETAIL_MPI(MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  FUSE_DETAIL_MPI(MPI_Comm_rank(machine, &rank));
  FUSE_DETAIL_MPI(MPI_Comm_free(&machine));
  const int count = gpu_count();
  return gpu(count == 0 ? 0 : rank % count, options);
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse
