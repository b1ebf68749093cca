// A column as a plain loop sees it.
#pragma once

#include <cassert>

#include <fuse/core/macros.hpp>

namespace fuse {

/// The active levels of one column, numbered from 0 at the lowest. Valid only within the call that gets it.
template <class T>
class ColumnView {
 public:
  FUSE_HD ColumnView(T* lowest, int count, int stride) : lowest_(lowest), count_(count), stride_(stride) {}

  [[nodiscard]] FUSE_HD int size() const { return count_; }

  FUSE_HD T& operator[](int k) const {
    assert(k >= 0 && k < count_);
    return lowest_[k * stride_];  // NOLINT(bugprone-implicit-widening-of-multiplication-result): columns are
                                  // short
  }

 private:
  T* lowest_;
  int count_;
  int stride_;
};

}  // namespace fuse
