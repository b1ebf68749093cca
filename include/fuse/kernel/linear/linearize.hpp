// The rules that turn values into dual numbers, and dual numbers into values or into the rows of a Jacobian.
#pragma once

#include <cstddef>

#include <fuse/core/macros.hpp>
#include <fuse/core/unrolled.hpp>
#include <fuse/values/band_row.hpp>
#include <fuse/values/conversion.hpp>

namespace fuse::detail {

/// Makes a scalar, or one component of a vector, the variable to differentiate by. Its derivative by itself
/// is 1.
template <std::size_t Component>
struct Seed {
  static constexpr int cost = 0;
  template <class V>
  FUSE_HD auto operator()(const V& value) const {
    auto seeded = convert_value<Promoted<V, Dual<RealOf<V>, 0, 0>>>(value);
    if constexpr (is_vector<V>) {
      seeded[Component][1] = 1;
    } else {
      seeded[1] = 1;
    }
    return seeded;
  }
};

struct DropDerivatives {
  static constexpr int cost = 0;
  template <class V>
  FUSE_HD auto operator()(const V& value) const {
    if constexpr (is_vector<V>) {
      return vector_from<typename Undifferentiated<V>::Type>(
          [&](int axis) { return value.along(axis).value(); });
    } else {
      return value.value();
    }
  }
};

/// Turns the derivatives that a value carries into a row of the Jacobian, whose columns lie at the location
/// `Columns`.
template <class Columns>
struct TakeDerivatives {
  static constexpr int cost = 0;
  template <class V>
  FUSE_HD auto operator()(const V& value) const {
    using D = ScalarOf<V>;
    using Entry = typename Undifferentiated<V>::Type;
    BandRow<Entry, D::first, D::last, Columns> row{};
    unrolled<D::size - 1>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      if constexpr (is_vector<V>) {
        row[index] = vector_from<Entry>([&](int axis) { return value.along(axis)[1 + index]; });
      } else {
        row[index] = value[1 + index];
      }
    });
    return row;
  }
};

}  // namespace fuse::detail
