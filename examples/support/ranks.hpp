// Lets one program run by itself, or under mpirun if it was built with MPI.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <fuse/fuse.hpp>
#include <stdexcept>
#include <string>
#include <type_traits>

#ifdef FUSE_WITH_MPI
#include <fuse/mpi/distribute.hpp>
#endif

namespace examples {

/// Whether mpirun started this program. Starting MPI takes time and can fail, so a program that runs by
/// itself does not start it.
inline bool under_mpirun() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
         std::getenv("PMI_RANK") != nullptr;
}

#ifdef FUSE_WITH_MPI
/// How the ranks tell each other of errors.
struct ErrorChannel {
  /// This communicator carries only errors, since a rank that has not failed may be in any other MPI call.
  MPI_Comm communicator = MPI_COMM_NULL;
  /// The hash of the error's message, and its complement. After both are reduced to their maximum, they are
  /// still complements only if all ranks had the same hash.
  std::int64_t hashes[2] = {};
  MPI_Request request = MPI_REQUEST_NULL;
  bool all_failed = false;
};
inline ErrorChannel error_channel;
#endif

/// Prints an error. If all ranks have the same error, only the first rank prints it. A rank may call this at
/// most once.
inline void print_error_once(const std::string& message) {
  const auto print = [&] { std::fprintf(stderr, "%s\n", message.c_str()); };
#ifdef FUSE_WITH_MPI
  if (under_mpirun()) {
    ErrorChannel& channel = error_channel;
    int rank = 0, done = 0;
    if (MPI_Comm_rank(channel.communicator, &rank) != MPI_SUCCESS) return print();
    if (rank == 0) print();
    channel.hashes[0] = static_cast<std::int64_t>(std::hash<std::string>{}(message));
    channel.hashes[1] = ~channel.hashes[0];
    int status = MPI_Iallreduce(MPI_IN_PLACE, channel.hashes, 2, MPI_INT64_T, MPI_MAX, channel.communicator,
                                &channel.request);
    // If the other ranks go on, fuse aborts the job after a second, so the message must be printed before
    // then.
    const double deadline = MPI_Wtime() + 0.7;
    while (status == MPI_SUCCESS && done == 0 && MPI_Wtime() < deadline)
      status = MPI_Test(&channel.request, &done, MPI_STATUS_IGNORE);
    channel.all_failed = status == MPI_SUCCESS && done != 0;
    if (rank == 0 || (channel.all_failed && channel.hashes[0] == ~channel.hashes[1])) return;
  }
#endif
  print();
}

/// Runs `body`, with MPI started if the program is under mpirun, and returns its exit status. Only the first
/// rank's standard output is kept. If only some ranks have a status above 1, the job is aborted.
template <std::invocable Body>
int on_each_rank(const Body& body) {
  if (!under_mpirun()) return body();
#ifdef FUSE_WITH_MPI
  int rank = 0, threading = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS) return 2;
  const bool started = MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS &&
                       MPI_Comm_dup(MPI_COMM_WORLD, &error_channel.communicator) == MPI_SUCCESS &&
                       (rank == 0 || std::freopen("/dev/null", "w", stdout) != nullptr);
  const int status = started ? body() : 2;
  std::fflush(stdout);
  if (status > 1 && !error_channel.all_failed) MPI_Abort(MPI_COMM_WORLD, status);
  return MPI_Finalize() == MPI_SUCCESS ? status : 2;
#else
  std::fputs("this program was built without MPI, so each rank would do all the work\n", stderr);
  return 2;
#endif
}

/// Gives a number or a string the value that it has on the first rank. All ranks must call this.
template <class T>
  requires std::is_arithmetic_v<T> || std::same_as<T, std::string>
void take_from_first_rank([[maybe_unused]] T& value) {
#ifdef FUSE_WITH_MPI
  if (!under_mpirun()) return;
  const auto broadcast = [](void* data, std::size_t bytes) {
    if (MPI_Bcast(data, static_cast<int>(bytes), MPI_BYTE, 0, MPI_COMM_WORLD) != MPI_SUCCESS)
      throw std::runtime_error("MPI_Bcast failed");
  };
  if constexpr (std::is_arithmetic_v<T>) {
    broadcast(&value, sizeof value);
  } else {
    std::size_t length = value.size();
    broadcast(&length, sizeof length);
    value.resize(length);
    broadcast(value.data(), length);
  }
#endif
}

/// Runs `work` on the first rank, which is the one that touches files. If it fails, all ranks throw its
/// error. All ranks must call this.
template <std::invocable Work>
void on_first_rank(const Work& work) {
  int rank = 0;
#ifdef FUSE_WITH_MPI
  if (under_mpirun() && MPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS)
    throw std::runtime_error("MPI_Comm_rank failed");
#endif
  std::string message;
  try {
    if (rank == 0) work();
  } catch (const std::exception& error) {
    message = error.what();
  }
  take_from_first_rank(message);
  if (!message.empty()) throw std::runtime_error(message);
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
