// Working memory that is kept from one call to the next.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <fuse/core/index_map.hpp>
#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>

namespace fuse::detail {

/// A buffer may be given back as soon as the work that uses it is queued, since later work queues behind it.
class BufferPool {
 public:
  explicit BufferPool(std::shared_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

  /// The contents are whatever the last user left.
  FUSE_DETAIL_SETUP Buffer take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    List<Buffer>& free = free_of(bytes);
    return free.empty() ? Buffer(runtime_, bytes) : take_last(free);
  }

  FUSE_DETAIL_SETUP void give_back(Buffer buffer) noexcept try {
    const std::lock_guard lock(mutex_);
    List<Buffer>& free = free_of(buffer.bytes());
    free.push_back(std::move(buffer));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without memory to list it, the buffer is freed
  }

 private:
  List<Buffer>& free_of(std::size_t bytes) {
    return sizes_.item(free_, {static_cast<int>(bytes >> 30), static_cast<int>(bytes % (1 << 30))});
  }

  std::shared_ptr<Runtime> runtime_;
  std::mutex mutex_;
  IndexMap sizes_;
  List<List<Buffer>> free_;
};

}  // namespace fuse::detail
