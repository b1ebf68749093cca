// The rule that weights the terms of a column integral where layers may have no thickness.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

struct Weigh {
  static constexpr int cost = 3;
  template <class Weight, class V>
  FUSE_HD auto operator()(const Weight& weight, const V& x) const -> decltype(weight * x) {
    return times_weight(weight, x);
  }
};

}  // namespace fuse::detail
