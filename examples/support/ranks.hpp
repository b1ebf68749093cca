// Lets one program run by itself, or under mpirun if it was built with MPI.
#pragma once

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <fuse/core/device.hpp>
#include <fuse/grid/columns.hpp>

#ifdef FUSE_WITH_MPI
#include <fuse/mpi/distribute.hpp>
#endif

namespace examples {

/// Starting MPI takes time and can fail, so a program that runs by itself does without.
inline bool under_mpirun() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

/// Gives the exit status of `body`. Only the first rank's standard output is kept, and a status above 1 on
/// any rank ends the job.
template <std::invocable Body>
int on_each_rank(const Body& body) {
  if (!under_mpirun()) return body();
#ifdef FUSE_WITH_MPI
  int rank = 0, threading = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS) return 2;
  const bool started = MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS &&
                       (rank == 0 || std::freopen("/dev/null", "w", stdout) != nullptr);
  const int status = started ? body() : 2;
  std::fflush(stdout);
  if (status > 1) MPI_Abort(MPI_COMM_WORLD, status);
  return MPI_Finalize() == MPI_SUCCESS ? status : 2;
#else
  std::fputs("this program was built without MPI, so each rank would do all the work\n", stderr);
  return 2;
#endif
}

inline fuse::Columns own_share(const fuse::Columns& whole) {
#ifdef FUSE_WITH_MPI
  if (under_mpirun()) return fuse::distribute(whole, MPI_COMM_WORLD);
#endif
  return whole;
}

inline fuse::Device own_gpu() {
#ifdef FUSE_WITH_MPI
  if (under_mpirun()) return fuse::gpu_of_rank(MPI_COMM_WORLD);
#endif
  return fuse::gpu();
}

}  // namespace examples
