// Exact banded Jacobians, by running a function of expressions on dual numbers.
#pragma once

#include <cstddef>
#include <type_traits>

#include <fuse/ops/linear/block_matrix.hpp>

namespace fuse {

/// A function's value and its Jacobian. A function that returns one brings its own Jacobian, exact or not.
template <class Value, class Jacobian>
struct Linearization {
  Value value;
  Jacobian jacobian;
};

namespace detail {

template <class T>
inline constexpr bool is_linearization = false;
template <class Value, class Jacobian>
inline constexpr bool is_linearization<Linearization<Value, Jacobian>> = true;

/// Makes a scalar, or one component of a vector, the variable.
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

template <class X>
inline constexpr bool depends = false;
template <Expression X>
inline constexpr bool depends<X> = has_duals<typename X::Value>;

template <class X>
auto without_derivatives(const X& x) {
  if constexpr (depends<X>) {
    return apply_at_points<DropDerivatives>(x);
  } else {
    return x;
  }
}

/// How often this thread has frozen a value. A Jacobian is exact if deriving it leaves the count alone.
inline unsigned& values_frozen() {
  thread_local unsigned count = 0;
  return count;
}

/// The matrix of `y` by a variable on the points `P`.
template <Place P, class Y>
auto derivatives_of(const Y& y) {
  if constexpr (!depends<Y>) {
    return zero;
  } else {
    static_assert(
        ScalarOf<typename Y::Value>::anchor == Anchor::level && has_levels<place_of<Y>>,
        "fuse: this Jacobian is not banded, since a value from one end of the column is used away from that "
        "end; hold it fixed with frozen(x)");
    return apply_at_points<TakeDerivatives<LocationAt<P>>>(y);
  }
}

/// `x` with its variable `Index` seeded, where its first variable has the number `First`.
template <std::size_t Index, std::size_t First = 0, class X>
auto seeded(const X& x) {
  if constexpr (StateStruct<X>) {
    return unpack(
        pack_from<member_count<X>>([&]<class Member>(Member /*member*/) {
          return seeded<Index, First + variables_before<X>(Member::value)>(part_of_state<Member::value>(x));
        }),
        [&](const auto&... members) { return refilled<X>(members_of(x), members...); });
  } else if constexpr (Index >= First && Index < First + count_variables<X>()) {
    static_assert(
        has_levels<place_of<X>> && std::is_floating_point_v<RealOf<typename X::Value>> && !depends<X>,
        "fuse: a variable of a Jacobian is a real scalar or vector on centres or faces, without derivatives "
        "of its own");
    return apply_at_points<Seed<Index - First>>(lift(x));
  } else {
    return x;
  }
}

}  // namespace detail

/// `x`, treated as a constant when a Jacobian is derived. This is how to lag a coefficient, and how to use a
/// value whose derivatives are not banded.
template <Operand X>
[[nodiscard]] auto frozen(const X& x) {
  if constexpr (detail::depends<X>) ++detail::values_frozen();
  return detail::without_derivatives(x);
}

/// The value of `function(x)` and its exact Jacobian there. For a scalar that is a band matrix. For a vector
/// or a state, whose shape the result must share, it is a block matrix, and the function runs once for each
/// variable.
template <class Function, class X>
  requires State<X> || Expression<X>
[[nodiscard]] auto linearize(const Function& function, const X& x) {
  using namespace detail;
  if constexpr (is_linearization<decltype(function(x))>) {
    return function(x);
  } else if constexpr (requires { requires Number<typename X::Value>; }) {
    const auto y = lazy(function(seeded<0>(x)), "value and derivatives");
    return Linearization{without_derivatives(y), derivatives_of<place_of<X>>(y)};
  } else {
    const auto unknowns = variables_of(x, x);
    const auto columns = pack_from<count_variables<X>()>(
        [&]<class Index>(Index /*variable*/) { return variables_of(x, function(seeded<Index::value>(x))); });
    return Linearization{
        function(x), blocks_from(x, [&]<class Row, class Column>(Row /*row*/, Column /*column*/) {
          constexpr Place from = place_of<std::remove_cvref_t<decltype(get<Column::value>(unknowns))>>;
          return derivatives_of<from>(get<Row::value>(get<Column::value>(columns)));
        })};
  }
}

}  // namespace fuse
