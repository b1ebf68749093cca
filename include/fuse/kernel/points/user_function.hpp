// The operation that calls a user's function object at a point.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

struct CallFunction {
  static constexpr int cost = 20;  // a guess: enough that a stencil does not evaluate it twice
  template <class Function, class... Arguments>
  FUSE_HD auto operator()(const Function& function, const Arguments&... arguments) const
      -> decltype(function(arguments...)) {
    return function(arguments...);
  }
};

}  // namespace fuse::detail
