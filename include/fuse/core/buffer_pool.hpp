// Working memory that is kept from one call to the next.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/runtime.hpp>

namespace fuse::detail {

/// A buffer may be given back as soon as the work that uses it is queued, since later work queues behind it.
class BufferPool {
 public:
  explicit BufferPool(std::shared_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

  /// The contents are whatever the last user left.
  FUSE_DETAIL_SETUP Buffer take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (int index = 0; index < free_.size(); ++index) {
      if (free_[index].bytes() == bytes) return free_.take(index);
    }
    return {runtime_, bytes};
  }

  FUSE_DETAIL_SETUP void give_back(Buffer buffer) {
    const std::lock_guard lock(mutex_);
    free_.add(std::move(buffer));
  }

 private:
  std::shared_ptr<Runtime> runtime_;
  std::mutex mutex_;
  List<Buffer> free_;
};

}  // namespace fuse::detail
