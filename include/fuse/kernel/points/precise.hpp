// The trees that keep the digits of a double on a float grid. expr/precise.hpp says when they are used.
#pragma once

#include <type_traits>

#include <fuse/kernel/tree.hpp>

namespace fuse::detail {

/// `V`, a real or complex number, in the precision `T`.
template <class T, class V>
using InPrecision = std::conditional_t<is_complex<V>, Complex<T>, T>;

/// The float of a double. One that `Grows` with the time, like the phase of a wave, draws values with levels
/// into double too. One that has passed through a function such as `cos` is rounded where it meets them.
template <class Child, bool Grows>
struct Precise : Pointwise<Child> {
  using Value = InPrecision<float, typename Child::Value>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return convert_value<Value>(Child::at(cursor, k));
  }
};

using ParameterRead = Read<float, Place::surface, 0, 0, true>;

/// The double that `set` left beside a parameter's float, unless the float was written in another way since.
struct ParameterDigits : ParameterRead {
  using Value = double;

  template <class C>
  FUSE_HD static double at(C cursor, int k) {
    const float rounded = ParameterRead::at(cursor, k);
    const double digits = cursor.frame.template read<double, true>(cursor.slot, 1);
    return static_cast<float>(digits) == rounded ? digits : rounded;
  }
};

}  // namespace fuse::detail
