// The definitions of buffer_pool.hpp.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/buffer_pool.hpp>

namespace fuse::detail {

/// The buffers that nobody is using, in one list for each size.
struct BufferPool::FreeBuffers {
  std::vector<Buffer>& of_size(std::size_t bytes) {
    return sizes.item(lists, {static_cast<int>(bytes >> 30), static_cast<int>(bytes % (1 << 30))});
  }

  std::mutex mutex;
  IndexMap sizes;
  std::vector<std::vector<Buffer>> lists;
};

FUSE_DETAIL_ONCE BufferPool::BufferPool(std::shared_ptr<Runtime> runtime)
    : runtime_(std::move(runtime)), free_(std::make_shared<FreeBuffers>()) {}

FUSE_DETAIL_ONCE Buffer BufferPool::take(std::size_t bytes) {
  const std::lock_guard lock(free_->mutex);
  std::vector<Buffer>& free = free_->of_size(bytes);
  return free.empty() ? Buffer(runtime_, bytes) : take_last(free);
}

FUSE_DETAIL_ONCE void BufferPool::give_back(Buffer buffer) noexcept try {
  const std::lock_guard lock(free_->mutex);
  std::vector<Buffer>& free = free_->of_size(buffer.bytes());
  free.push_back(std::move(buffer));
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the buffer is then freed
}

}  // namespace fuse::detail
