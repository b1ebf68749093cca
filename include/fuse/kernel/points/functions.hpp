// The maths functions at a point, each with a rough count of its instructions.
#pragma once

#include <fuse/values/complex.hpp>
#include <fuse/values/conversion.hpp>
#include <fuse/values/dual_math.hpp>

namespace fuse::detail {

#define FUSE_DETAIL_POINT_CALL(name, instructions)                               \
  struct Call_##name { /* NOLINT(readability-identifier-naming) */               \
    static constexpr int cost = instructions;                                    \
    template <class... T>                                                        \
    FUSE_HD auto operator()(const T&... x) const -> decltype(fuse::name(x...)) { \
      return fuse::name(x...);                                                   \
    }                                                                            \
  };
#define FUSE_DETAIL_DEFINE(name, version) FUSE_DETAIL_POINT_CALL(name, 30)
FUSE_DETAIL_UNARY_FUNCTIONS(FUSE_DETAIL_DEFINE)
#undef FUSE_DETAIL_DEFINE
#define FUSE_DETAIL_DEFINE(name, version) FUSE_DETAIL_POINT_CALL(name, 60)
FUSE_DETAIL_BINARY_FUNCTIONS(FUSE_DETAIL_DEFINE)
#undef FUSE_DETAIL_DEFINE
FUSE_DETAIL_POINT_CALL(sqrt, 12)
FUSE_DETAIL_POINT_CALL(floor, 1)
FUSE_DETAIL_POINT_CALL(ceil, 1)
FUSE_DETAIL_POINT_CALL(is_finite, 1)
FUSE_DETAIL_POINT_CALL(to_int, 4)
FUSE_DETAIL_POINT_CALL(real, 0)
FUSE_DETAIL_POINT_CALL(imag, 0)
FUSE_DETAIL_POINT_CALL(conj, 0)
FUSE_DETAIL_POINT_CALL(pow, 60)
FUSE_DETAIL_POINT_CALL(abs, 0)
FUSE_DETAIL_POINT_CALL(square, 1)
FUSE_DETAIL_POINT_CALL(sign, 4)
FUSE_DETAIL_POINT_CALL(min, 2)
FUSE_DETAIL_POINT_CALL(max, 2)
FUSE_DETAIL_POINT_CALL(clamp, 4)
#undef FUSE_DETAIL_POINT_CALL

}  // namespace fuse::detail
