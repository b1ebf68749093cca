// An array on a grid's device, for a baseline that chooses its own memory order.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <vector>

#include "scalar_arrays.hpp"

namespace bench::hand_written {

/// Like a field, this is a handle: its copies share the memory.
template <std::floating_point Real>
class OwnArray {
 public:
  OwnArray(const GridData& grid, const std::vector<Real>& values)
      : runtime_(grid.runtime()),
        buffer_(std::make_shared<fuse::detail::Buffer>(runtime_, values.size() * sizeof(Real))) {
    runtime_->upload(data(), values.data(), buffer_->bytes());
  }

  [[nodiscard]] Real* data() const { return reinterpret_cast<Real*>(buffer_->data()); }

  [[nodiscard]] std::int64_t bytes() const { return static_cast<std::int64_t>(buffer_->bytes()); }

  /// `other` must have the same size.
  void copy_from(const OwnArray& other) const { runtime_->copy(data(), other.data(), buffer_->bytes()); }

  [[nodiscard]] std::vector<Real> to_host() const {
    std::vector<Real> values(buffer_->bytes() / sizeof(Real));
    runtime_->download(values.data(), data(), buffer_->bytes());
    return values;
  }

 private:
  std::shared_ptr<fuse::detail::Runtime> runtime_;
  std::shared_ptr<fuse::detail::Buffer> buffer_;
};

}  // namespace bench::hand_written
