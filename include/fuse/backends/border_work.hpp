// A kernel's work on the border: the nodes that this rank shares with others.
#pragma once

#include <fuse/kernel/failure_record.hpp>

namespace fuse::detail {

/// The kernel runs on this rank's other nodes between `start` and `finish`, while the messages are on their
/// way.
class BorderWork {
 public:
  BorderWork() = default;
  BorderWork(const BorderWork&) = delete;
  BorderWork& operator=(const BorderWork&) = delete;
  virtual ~BorderWork() = default;
  virtual void start() = 0;
  virtual void finish(FailureTicket ticket) = 0;
};

}  // namespace fuse::detail
