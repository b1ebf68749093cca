// The rule that picks out the terms of a time that have been rounded to float. See time/time_checks.hpp.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// Gives zero in place of a term of the time that has all its digits. The term stays in the tree, so that the
/// leaves keep their slots.
struct NothingRounded {
  static constexpr int cost = 0;
  template <class V>
  FUSE_HD float operator()(const V& /*value*/) const {
    return 0;
  }
};

}  // namespace fuse::detail
