// Values whose real numbers carry slopes, from which gradients get the derivatives of any point function.
//
// A *change* is what forward mode carries beside a value, and a *sensitivity* is what reverse mode carries
// back to it. Both have the type of their value, and only their real numbers count.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/core/unrolled.hpp>
#include <fuse/values/conversion.hpp>
#include <fuse/values/dual_math.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

template <class T, int Count>
using SlopedNumber = Dual<T, 0, Count - 1, Anchor::none>;

template <class V, int Count>
struct WithSlopes {
  using Type = V;
};

/// `V` with `Count` slopes on each of its real numbers, as far as its type allows that.
template <class V, int Count>
using Sloped = typename WithSlopes<V, Count>::Type;

template <std::floating_point T, int Count>
struct WithSlopes<T, Count> {
  using Type = SlopedNumber<T, Count>;
};
template <class T, int First, int Last, Anchor From, int Count>
struct WithSlopes<Dual<T, First, Last, From>, Count> {
  using Type = Dual<Sloped<T, Count>, First, Last, From>;
};
template <class T, Basis B, Axes A, int Count>
struct WithSlopes<Vector<T, B, A>, Count> {
  using Type = Vector<Sloped<T, Count>, B, A>;
};
template <class Entry, int First, int Last, class Columns, int Count>
struct WithSlopes<BandRow<Entry, First, Last, Columns>, Count> {
  using Type = BandRow<Sloped<Entry, Count>, First, Last, Columns>;
};
template <template <class, int> class Record, class T, int Size, int Count>
  requires requires { typename Record<Sloped<T, Count>, Size>; }
struct WithSlopes<Record<T, Size>, Count> {
  using Type = Record<Sloped<T, Count>, Size>;
};
template <template <class...> class Record, class... T, int Count>
  requires requires { typename Record<Sloped<T, Count>...>; }
struct WithSlopes<Record<T...>, Count> {
  using Type = Record<Sloped<T, Count>...>;
};

template <class V, class Wanted>
constexpr int count_scalars_of();

template <class Wanted, class... Members>
constexpr int count_scalars_among(MemberTypes<Members...> /*types*/) {
  return (count_scalars_of<Members, Wanted>() + ...);
}

template <class V, class Wanted>
constexpr int count_scalars_of() {
  if constexpr (Scalar<V> || scalar_count<V> == 0) {
    return std::is_same_v<V, Wanted> ? 1 : 0;
  } else if constexpr (array_length<V> > 0) {
    return array_length<V> * count_scalars_of<ElementOf<V>, Wanted>();
  } else if constexpr (ArrayValue<V>) {
    return V::size * count_scalars_of<typename V::Part, Wanted>();
  } else {
    return count_scalars_among<Wanted>(MemberTypesOf<V>{});
  }
}

template <class V>
inline constexpr int real_count = count_scalars_of<V, double>() + count_scalars_of<V, float>();

/// The widest real type in any of the values.
template <class... V>
using WidestReal = std::conditional_t<((count_scalars_of<V, double>() > 0) || ...), double, float>;

/// Whether every real number of a `V` can carry slopes. Those of a struct that is no template cannot.
template <class V>
concept TakesSlopes = (Scalar<V> || !std::is_same_v<Sloped<V, 1>, V>) && Storable<V> &&
                      scalar_count<Sloped<V, 1>> == scalar_count<V> + real_count<V>;

/// Calls `visit(scalar, partner, index)` for each scalar of `value`. `other` is of the same type, or is that
/// type with slopes.
template <class V, class Other, class Visit>
FUSE_HD void for_each_pair(V& value, Other& other, const Visit& visit, int first = 0) {
  using Plain = std::remove_const_t<V>;
  if constexpr (Scalar<Plain>) {
    visit(value, other, first);
  } else if constexpr (array_length<Plain> > 0 || ArrayValue<Plain>) {
    constexpr int each = scalar_count<std::remove_cvref_t<decltype(value[0])>>;
    unrolled<scalar_count<Plain> / each>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      for_each_pair(value[index], other[index], visit, first + index * each);
    });
  } else {
    with_members(value, [&](auto&... ours) FUSE_DETAIL_FORCE_INLINE {
      with_members(other, [&](auto&... theirs) FUSE_DETAIL_FORCE_INLINE {
        int next = first;
        ((for_each_pair(ours, theirs, visit, next),
          next += scalar_count<std::remove_cvref_t<decltype(ours)>>),
         ...);
      });
    });
  }
}

/// Gives `value` with slopes of zero.
template <int Count, class V>
FUSE_HD Sloped<V, Count> without_slopes(const V& value) {
  Sloped<V, Count> sloped{};
  for_each_pair(value, sloped,
                [](auto from, auto& to, int /*index*/) FUSE_DETAIL_FORCE_INLINE { to = from; });
  return sloped;
}

/// Gives scalar number i of `value` the slope 1 in the place `first + i`, if there is such a place.
template <int Count, class V>
FUSE_HD Sloped<V, Count> with_unit_slopes(const V& value, int first) {
  Sloped<V, Count> sloped = without_slopes<Count>(value);
  for_each_pair(value, sloped,
                [&]<class T, class To>(T /*from*/, To& to, int index) FUSE_DETAIL_FORCE_INLINE {
                  if constexpr (is_sloped<To>) {
                    unrolled<Count>([&](int slope) FUSE_DETAIL_FORCE_INLINE {
                      to[1 + slope] = slope == first + index ? T(1) : -T(0);
                    });
                  }
                });
  return sloped;
}

/// Gives `value` with its `change` as the only slope.
template <class V>
FUSE_HD Sloped<V, 1> with_change(const V& value, const V& change) {
  Sloped<V, 1> sloped = without_slopes<1>(value);
  for_each_pair(change, sloped, []<class To>(auto from, To& to, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
    if constexpr (is_sloped<To>) to[1] = from;
  });
  return sloped;
}

/// Takes the value (`Part` 0) or the change (`Part` 1) out of a `V` with slopes.
template <class V, int Part, class S>
FUSE_HD V part_of_sloped(const S& sloped) {
  V part{};
  for_each_pair(part, sloped,
                []<class T, class From>(T& to, const From& from, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
                  if constexpr (is_sloped<From>) {
                    to = static_cast<T>(from[Part]);
                  } else if constexpr (Part == 0) {
                    to = static_cast<T>(from);
                  }
                });
  return part;
}

/// `sensitivity * slope`. A zero wipes out anything, and no test is left where the slope is a known number.
template <class T>
FUSE_HD T through_slope(T sensitivity, T slope) {
#ifdef __CUDA_ARCH__
  return unless_dropped((slope == 0) | ((sensitivity == 0) & !fuse::is_finite(slope)), sensitivity * slope);
#else
  return wiping_product(sensitivity, slope);
#endif
}

/// The sensitivities of the `Count` scalars by which some results have slopes.
template <class T, int Count>
struct SlopeTotals {
  T totals[Count];

  FUSE_HD static SlopeTotals zeros() {
    SlopeTotals none;
    unrolled<Count>([&](int index) FUSE_DETAIL_FORCE_INLINE { none.totals[index] = -T(0); });
    return none;
  }

  /// Takes in one result, with the sensitivity to it.
  template <class V, class S>
  FUSE_HD void add(const V& sensitivity, const S& result) {
    for_each_pair(sensitivity, result,
                  [&]<class From>(auto weight, const From& from, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
                    if constexpr (is_sloped<From>) {
                      unrolled<Count>([&](int slope) FUSE_DETAIL_FORCE_INLINE {
                        totals[slope] +=
                            through_slope(static_cast<T>(weight), static_cast<T>(from[1 + slope]));
                      });
                    }
                  });
  }

  /// The sensitivity of the value whose slopes start at `first`. Scalars beyond the places get zero.
  template <class V>
  [[nodiscard]] FUSE_HD V of(int first) const {
    V sensitivity{};
    for_each_scalar(sensitivity, [&]<class S>(S& scalar, int index) FUSE_DETAIL_FORCE_INLINE {
      if constexpr (std::is_floating_point_v<S>)
        scalar = first + index >= 0 && first + index < Count ? static_cast<S>(totals[first + index]) : S(0);
    });
    return sensitivity;
  }
};

/// A change or a sensitivity of zero, whose addition the compiler may drop.
template <class V>
FUSE_HD V no_change() {
  V change{};
  for_each_scalar(change, []<class T>(T& scalar, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
    if constexpr (std::is_floating_point_v<T>) scalar = -T(0);
  });
  return change;
}

template <class V>
FUSE_HD void add_reals(V& sum, const V& term) {
  for_each_pair(sum, term, []<class T>(T& total, T more, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
    if constexpr (std::is_floating_point_v<T>) total += more;
  });
}

/// Gives a change or a sensitivity where it `counts`, and zero elsewhere.
template <class V>
FUSE_HD V only_if(bool counts, V change) {
  for_each_scalar(change, [&]<class T>(T& scalar, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
    if constexpr (std::is_floating_point_v<T>) scalar = unless_dropped(!counts, scalar);
  });
  return change;
}

/// `condition ? a : b`, without a branch.
template <class V>
FUSE_HD V selected(bool condition, V a, const V& b) {
  for_each_pair(a, b, [&]<class T>(T& first, T second, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
    first = fuse::where(condition, first, second);
  });
  return a;
}

/// Applies the transpose of a linear `map` from `V`s. Its matrix comes from applying it to each unit value,
/// which the compiler does ahead of time if the map only moves scalars about.
template <class V, class Map, class Result>
FUSE_HD V transposed(const Map& map, const Result& sensitivity) {
  V found{};
  for_each_scalar(found, [&]<class T>(T& total, int index) FUSE_DETAIL_FORCE_INLINE {
    if constexpr (std::is_floating_point_v<T>) {
      V unit{};
      for_each_scalar(
          unit, [&]<class U>(U& scalar, int other) FUSE_DETAIL_FORCE_INLINE { scalar = U(other == index); });
      const Result column = map(unit);
      total = -T(0);
      for_each_pair(sensitivity, column,
                    [&]<class R>(R weight, R entry, int /*row*/) FUSE_DETAIL_FORCE_INLINE {
                      if constexpr (std::is_floating_point_v<R>)
                        total += static_cast<T>(through_slope(weight, entry));
                    });
    }
  });
  return found;
}

}  // namespace fuse::detail
