// Working memory that is kept from one call to the next, since allocating it each time would be slow.
#pragma once

#include <cstddef>
#include <memory>

#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>

namespace fuse::detail {

/// Lends buffers to the calls on one grid, from any thread. A buffer may be given back as soon as the work
/// that uses it is queued, since the work of its next user queues behind that.
class BufferPool {
 public:
  explicit BufferPool(std::shared_ptr<Runtime> runtime);
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;

  /// The buffer holds whatever its last user left in it.
  Buffer take(std::size_t bytes);

  void give_back(Buffer buffer) noexcept;

 private:
  struct FreeBuffers;

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<FreeBuffers> free_;
};

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/device/buffer_pool.ipp>
#endif
