// The rule of `lookup`.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

struct Lookup {
  static constexpr int cost = 20;
  template <class View, class... Index>
  FUSE_HD auto operator()(const View& table, Index... indices) const {
    return table(indices...);
  }
};

}  // namespace fuse::detail
