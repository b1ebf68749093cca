// A column as the function of `for_each_column` sees it.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse {

/// The active levels of one column, numbered from 0 at the lowest. A view is valid only until the function
/// that receives it returns.
template <class T>
class ColumnView {
 public:
  /// `count` is at least 1. An index outside the view sets `strayed`, and reaches the lowest level instead.
  FUSE_HD ColumnView(T* lowest, int count, int stride, bool& strayed)
      : lowest_(lowest), count_(count), stride_(stride), strayed_(&strayed) {}

  [[nodiscard]] FUSE_HD int size() const { return count_; }

  FUSE_HD T& operator[](int k) const {
    const bool inside = k >= 0 && k < count_;
    if (!inside) *strayed_ = true;
    return lowest_[(inside ? k : 0) * stride_];
  }

 private:
  T* lowest_;
  int count_;
  int stride_;
  bool* strayed_;
};

}  // namespace fuse
