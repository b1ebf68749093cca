// Builds the expression that applies an operation at each point, and refuses what makes no sense.
#pragma once

#include <type_traits>

#include <fuse/expr/expression.hpp>
#include <fuse/kernel/points/conversions.hpp>

namespace fuse::detail {

template <class To, class G, class Tree, class Stages>
auto converted(const Expr<G, Tree, Stages>& x) {
  if constexpr (std::is_same_v<typename Tree::Value, To>) {
    return x;
  } else {
    return assemble<Apply<ConvertTo<To>, Tree>>(x);
  }
}

/// If `D` is a dual number, this converts the scalars of `x` to it.
template <class D, class X>
auto promoted(const X& x) {
  return converted<Promoted<typename X::Value, D>>(x);
}

/// Makes sure that `x` will lie in the column's own slots, where control steps look for their values. A
/// profile lies elsewhere, and so is copied. So is a field with an extra axis, because only a stage brings
/// the loop over that axis into a kernel.
template <class G, class Tree, class Stages>
auto in_each_column(const Expr<G, Tree, Stages>& x) {
  if constexpr (is_read<Tree> && requires { requires Tree::profile || Tree::width > 1; }) {
    return assemble<Apply<ConvertTo<typename Tree::Value>, Tree>>(x);
  } else {
    return x;
  }
}

/// Turns an operand into an `Expr`, and integers into real numbers.
template <class G, class X>
auto lift_real(const X& x) {
  using Real = typename G::Real;
  if constexpr (Number<X>) {
    return constant<G>(rounded_quietly<Real>(x));
  } else if constexpr (Absent<X>) {
    return zero_on<Real, Place::anywhere, G>(nullptr);
  } else if constexpr (std::is_integral_v<typename decltype(lift<G>(x))::Value>) {
    return converted<Real>(lift<G>(x));
  } else {
    return lift<G>(x);
  }
}

/// The same, without a copy where it would change nothing.
template <class G, class X>
decltype(auto) borrow_real(const X& x) {
  if constexpr (std::is_same_v<decltype(lift_real<G>(x)), X>) {
    return x;
  } else {
    return lift_real<G>(x);
  }
}

template <class X>
inline constexpr bool is_whole = std::is_integral_v<X> || Absent<X>;
template <Expression X>
inline constexpr bool is_whole<X> = std::is_integral_v<typename X::Value>;

/// Turns one of the operands `Company` into an `Expr`. An integer stays one only if all the operands are
/// integers.
template <class G, class... Company, class X>
auto lift_among(const X& x) {
  if constexpr (!(is_whole<Company> && ...)) {
    return lift_real<G>(x);
  } else if constexpr (Absent<X>) {
    return zero_on<int, Place::anywhere, G>(nullptr);
  } else {
    return lift<G>(x);
  }
}

/// The same, without a copy where it would change nothing.
template <class G, class... Company, class X>
decltype(auto) borrow_among(const X& x) {
  if constexpr (std::is_same_v<decltype(lift_among<G, Company...>(x)), X>) {
    return x;
  } else {
    return lift_among<G, Company...>(x);
  }
}

template <class First, class... Rest>
constexpr void explain_mismatch() {
  if constexpr (is_band<First> || (is_band<Rest> || ...)) {
    static_assert(
        never<First>,
        "fuse: a band matrix can be scaled, or added to one with the same columns and type of entry; to "
        "add a scalar, write diagonal(x) or a multiple of identity");
  } else if constexpr (is_vector<First> && sizeof...(Rest) > 0 && (is_vector<Rest> && ...)) {
    constexpr bool one_basis = ((First::basis == Rest::basis) && ...);
    static_assert(
        one_basis,
        "fuse: these vectors have different bases; convert one with covariant3(u), contravariant3(u), "
        "physical3(u) or their 12 and 123 forms");
    static_assert(!one_basis,
                  "fuse: two vectors can be added or subtracted; for their product write dot(u, v)");
  } else if constexpr (is_vector<First> || (is_vector<Rest> || ...)) {
    static_assert(
        never<First>,
        "fuse: a vector stands where a scalar is needed, or beside one in a sum; take a scalar with "
        "component<3>(u), or make a vector with make_vector<Physical3>(w)");
  } else {
    static_assert(never<First>,
                  "fuse: this operation needs numbers; take a record's member with member(x, &Record::name)");
  }
}

/// Applies `Operation` at each point. After a failed assertion the first operand stands in for the result,
/// which keeps further errors out of the compiler's message.
template <class Operation, class G, class First, class FirstStages, class... Rest, class... Stages>
auto apply_at_points(const Expr<G, First, FirstStages>& first, const Expr<G, Rest, Stages>&... rest) {
  if constexpr (!check_places<First, Rest...>()) {
    return first;
  } else if constexpr (!CallableWith<Operation, typename First::Value, typename Rest::Value...>) {
    explain_mismatch<typename First::Value, typename Rest::Value...>();
    return first;
  } else {
    return assemble<Apply<Operation, First, Rest...>>(first, rest...);
  }
}

/// A zero with the type and the place of `like`.
template <class G, class Tree, class Stages>
auto zero_like(const Expr<G, Tree, Stages>& like) {
  return Expr<G, ZeroTree<typename Tree::Value, Tree::place, Tree::width>>(
      capture_nothing(like.capture->grid, like.capture->points));
}

/// Whether an operand is known at compile time to be zero.
template <class X>
inline constexpr bool is_zero = Absent<X>;
template <class G, class Tree, class Stages>
inline constexpr bool is_zero<Expr<G, Tree, Stages>> = is_zero_tree<Tree>;

template <bool Vanishes, class X>
auto zero_if(X x) {  // NOLINT(performance-unnecessary-value-param): it is moved on
  if constexpr (Vanishes) {
    return zero_like(x);
  } else {
    return x;
  }
}

}  // namespace fuse::detail
