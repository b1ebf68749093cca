// The error for `std::exp(x)` and its like, where `x` is a field, an expression or a dual number.
//
// Nobody may overload those functions. But each takes a long double, which fuse uses for nothing else. So
// these types convert to that alone, and the conversion says what to write.
#pragma once

#include <type_traits>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

template <class T>
concept LongDouble = std::is_same_v<T, long double>;

template <class T>
FUSE_HD int refuse_standard_maths() {
  static_assert(!LongDouble<T>,
                "fuse: the maths functions of std take no field, expression or number with derivatives; "
                "write fuse::exp(x) for std::exp(x), and likewise for the others");
  return 0;
}

}  // namespace fuse::detail
