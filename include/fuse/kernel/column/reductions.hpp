// The rules that turn a column's values into its contribution to a whole-field sum.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/binary_scale.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/scalars.hpp>
#include <fuse/values/tally.hpp>
#include <fuse/values/whole_sum.hpp>

namespace fuse::detail {

/// The magnitude of a number, or of a vector's largest component.
struct SizeOfParts {
  static constexpr int cost = 1;
  template <class V>
  FUSE_HD RealOf<V> operator()(const V& value) const {
    RealOf<V> size = 0;
    for_each_scalar(value, [&](auto part, int /*index*/)
                               FUSE_DETAIL_FORCE_INLINE { size = fuse::max(size, fuse::abs(part)); });
    return size;
  }
};

/// The power of two that brings a size near 2^`Exponent`.
template <int Exponent>
struct ScaleToward {
  static constexpr int cost = 6;
  template <class Real>
  FUSE_HD Real operator()(Real size) const {
    return power_of_two<Real>(Exponent - exponent_of(size));
  }
};

/// Pairs a sum with the exponent that undoes its scaling. Each term was multiplied `Times` times by `scale`,
/// which is a power of two.
template <int Times>
struct WithScale {
  static constexpr int cost = 4;
  template <class Real>
  FUSE_HD ScaledSum<Real> operator()(Real sum, Real scale) const {
    return {sum, -Times * exponent_of(scale)};
  }
};

/// Makes the exact sum of a column that holds just one int, as a surface value does.
struct OneWholeTerm {
  static constexpr int cost = 2;
  FUSE_HD WholeSum operator()(int term) const { return AddWhole{}({}, term); }
};

}  // namespace fuse::detail
