// A short loop that is written out at compile time, so that arrays stay in registers and the loop around it
// vectorises.
#pragma once

#include <utility>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

FUSE_DETAIL_ANY_CALLABLE
template <class Body, int... Index>
FUSE_HD constexpr void call_with_each([[maybe_unused]] const Body& body,
                                      std::integer_sequence<int, Index...> /*indices*/) {
  (body(Index), ...);
}

/// Calls `body(0)` to `body(Count - 1)`.
template <int Count, class Body>
FUSE_HD constexpr void unrolled(const Body& body) {
  call_with_each(body, std::make_integer_sequence<int, Count>{});
}

}  // namespace fuse::detail
