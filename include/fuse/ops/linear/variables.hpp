// Converts between a state and a flat pack of its *variables*, which are what matrices act on. Each scalar
// member is one variable, and so is each component of a vector. They are numbered in the order of the
// members.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/core/pack.hpp>
#include <fuse/field/state.hpp>
#include <fuse/ops/geometry/vectors.hpp>

namespace fuse::detail {

template <class X>
constexpr std::size_t count_variables();

template <class... Members>
constexpr std::size_t count_variables_before(std::size_t index, const Pack<Members...>* /*members*/) {
  return sum_of_first(index, static_cast<int>(count_variables<Members>())...);
}

/// How many variables the members of a state before `index` hold.
template <class State>
constexpr std::size_t variables_before(std::size_t index) {
  return count_variables_before(index, type_of<decltype(members_of(std::declval<const State&>()))>);
}

template <class X>
constexpr std::size_t count_variables() {
  static_assert(!is_list<X>,
                "fuse: the variables of a Jacobian or a solve are fixed at compile time, so they cannot be "
                "in a std::vector; treat its items one by one");
  if constexpr (StateStruct<X>) {
    return variables_before<X>(member_count<X>);
  } else if constexpr (is_vector<typename X::Value>) {
    return X::Value::size;
  } else {
    return 1;
  }
}

/// The variables of `x`, which has the shape of `like` but may hold `zero`.
template <class Like, class X>
auto variables_of(const Like& like, const X& x) {
  if constexpr (StateStruct<Like>) {
    return unpack(pack_from<member_count<Like>>([&]<class Index>(Index /*member*/) {
                    return variables_of(part_of_state<Index::value>(like), part_of_state<Index::value>(x));
                  }),
                  [](const auto&... packs) { return join_packs(packs...); });
  } else if constexpr (Absent<X>) {
    return pack_from<count_variables<Like>()>([](auto /*component*/) { return zero; });
  } else if constexpr (is_vector<typename Like::Value>) {
    using V = typename Like::Value;
    static_assert(converts_to<typename Undifferentiated<typename X::Value>::Type, V>,
                  "fuse: this vector is not in the basis of its variable, or has other axes");
    const auto whole =
        staged_if_costly<V::size - 1>(converted<Promoted<V, ScalarOf<typename X::Value>>>(lift(x)), "vector");
    return pack_from<V::size>(
        [&]<class Index>(Index /*component*/) { return component<V::first + int{Index::value}>(whole); });
  } else {
    return pack(lift(x));
  }
}

/// The state shaped like `like` that holds the variables from `First` on.
template <std::size_t First = 0, class Like, class Variables>
auto state_of(const Like& like, const Variables& variables) {
  if constexpr (StateStruct<Like>) {
    return unpack(pack_from<member_count<Like>>([&]<class Index>(Index /*member*/) {
                    return state_of<First + variables_before<Like>(Index::value)>(
                        part_of_state<Index::value>(like), variables);
                  }),
                  [&](const auto&... members) { return refilled<Like>(members_of(like), members...); });
  } else if constexpr (is_vector<typename Like::Value>) {
    using V = typename Like::Value;
    return unpack(pack_from<V::size>(
                      [&]<class Index>(Index /*component*/) { return get<First + Index::value>(variables); }),
                  []<class... Parts>(const Parts&... parts) {
                    if constexpr ((Absent<Parts> && ...)) {
                      return zero;
                    } else {
                      return apply_at_points<MakeVector<V>>(lift_real<typename Like::Grid>(parts)...);
                    }
                  });
  } else {
    return get<First>(variables);
  }
}

}  // namespace fuse::detail
