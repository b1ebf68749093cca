// An axis beside the levels: spectral points, size bins, or the like.
#pragma once

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>

namespace fuse {

/// Two axes of one length are the same axis.
class ExtraAxis {
 public:
  explicit ExtraAxis(int count) : count_(count) {
    if (count < 1 || count > most_points)
      detail::refuse({"an extra axis has 1 to ", most_points, " points, not ", count});
  }

  [[nodiscard]] int count() const { return count_; }

 private:
  static constexpr int most_points = 1 << 24;
  int count_;
};

namespace detail {

/// The axis of two things that meet; 0 stands for none.
FUSE_DETAIL_SETUP int common_points(int a, int b) {
  if (a != 0 && b != 0 && a != b)
    refuse({"values on different extra axes cannot be mixed: one has ", a, " points, the other ", b});
  return a != 0 ? a : b;
}

}  // namespace detail
}  // namespace fuse
