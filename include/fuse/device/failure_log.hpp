// Keeps the failures of a grid's kernels until the thread that caused them waits for the device.
//
// A kernel cannot throw, and on a GPU it runs after its call has returned. It therefore notes a failed check
// in the device's memory, and the next wait throws it. A failure that no wait collects is printed when its
// thread ends, when the grid is destroyed, or when the program exits.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <fuse/core/containers.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>
#include <fuse/kernel/failure_record.hpp>

namespace fuse::detail {

class FailureWatch;
struct WatchList;

/// Each grid has one log. It holds a watch (failure_watch.hpp) for each thread that makes calls with checks.
class FailureLog {
 public:
  /// The first watches are made here, since neither a prepared call nor a graph capture may allocate.
  explicit FailureLog(std::shared_ptr<Runtime> runtime);

  /// Returns the ticket with which the kernels of one call report. `messages` has one entry for each check.
  FailureTicket issue(const std::vector<std::string>& messages);

  /// Waits for the device, and throws the failures of this thread's calls since it last waited.
  void wait_and_throw();

  /// From now on, a wait on either grid throws the failures of both. Grids that share memory need this.
  void join(const FailureLog& other) const;

  /// Joins this log to those of the device's other grids whose memory the user can reach, since the user may
  /// show that memory to any of them. The CPU does not need this: there a call that writes such memory throws
  /// its failures at once.
  void join_those_on_user_memory() const;

 private:
  std::shared_ptr<FailureWatch> watch_of(std::uint64_t thread);

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<WatchList> own_;
  /// The first thread that needs a watch takes this one.
  std::shared_ptr<FailureWatch> unused_;
  /// This watch follows the calls that are captured into CUDA graphs. It is null on the CPU.
  std::shared_ptr<FailureWatch> for_graphs_;
};

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/device/failure_log.ipp>
#endif
