// An exact sum of a column's ints, held in the ints that a slot can store.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// The number `high` times 2^16 plus `low`. It has room for a sum of 2^16 ints, the most that a column holds.
struct WholeSum {
  int high;
  int low;

  [[nodiscard]] FUSE_HD long long total() const { return high * 0x10000LL + low; }
};

struct AddWhole {
  FUSE_HD WholeSum operator()(WholeSum sum, int term) const {
    const long long total = sum.total() + term;
    return {static_cast<int>(total >> 16), static_cast<int>(total & 0xFFFF)};
  }
};

}  // namespace fuse::detail
