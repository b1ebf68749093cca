// Builders that make vectors, take them apart, and change their basis with the metric.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/records.hpp>
#include <fuse/kernel/geometry/vectors.hpp>
#include <fuse/ops/geometry/geometry.hpp>
#include <fuse/ops/geometry/level.hpp>

namespace fuse {
namespace detail {

/// One entry of the matrix that takes components in the basis `From` to components in the basis `To`.
template <Basis From, Basis To, int Row, int Column, class M>
auto basis_entry(const M& metric) {
  if constexpr (From == Basis::covariant && To == Basis::contravariant) {
    return metric.template raising<Row, Column>();
  } else if constexpr (From == Basis::contravariant && To == Basis::covariant) {
    return metric.template lowering<Row, Column>();
  } else if constexpr (From == Basis::contravariant) {
    return metric.template frame<Row, Column>();
  } else if constexpr (From == Basis::covariant) {
    return metric.template inverse_frame<Column, Row>();
  } else if constexpr (To == Basis::covariant) {
    return metric.template frame<Column, Row>();
  } else {
    return metric.template inverse_frame<Row, Column>();
  }
}

/// Multiplies the vector `x` by a matrix whose entries are expressions, given row by row.
template <class Result, class X, class... Entries>
auto transform(const X& x, const Entries&... entries) {
  constexpr unsigned present = [] {
    unsigned bits = 0;
    unsigned bit = 1;
    ((bits |= is_zero<Entries> ? 0 : bit, bit <<= 1), ...);
    return bits;
  }();
  constexpr bool vanishes = present == 0 || is_zero<X>;
  return zero_if<vanishes>(apply_at_points<Transform<Result, present>>(x, entries...));
}

template <class Result, class X, class M, int... Entry>
auto change_basis(const X& x, const M& metric, std::integer_sequence<int, Entry...> /*entries*/) {
  using V = typename X::Value;
  return transform<Result>(
      x, basis_entry<V::basis, Result::basis, Result::first + Entry / V::size, V::first + Entry % V::size>(
             metric)...);
}

template <class V>
constexpr bool check_vector() {
  static_assert(is_vector<V>,
                "fuse: this needs a vector but got a scalar; say what its components mean, as in "
                "make_vector<Physical3>(w)");
  return is_vector<V>;
}

/// The components of `x` along the axes `A` in the basis `B`. A surface vector uses the metric of the lowest
/// face.
template <Basis B, Axes A, class G, class Tree, class Stages>
auto in_basis(const Expr<G, Tree, Stages>& x, const G& grid) {
  using V = typename Tree::Value;
  using Result = Vector<typename G::Real, B, A>;
  if constexpr (!check_vector<V>()) {
    return zero_on<Result, Tree::place, G>(nullptr);
  } else if constexpr (V::basis == B && V::axes == A) {
    return x;
  } else if constexpr (V::basis == B) {
    constexpr bool disjoint = A != Axes::all && V::axes != Axes::all;
    constexpr bool vanishes = disjoint || is_zero_tree<Tree>;
    return zero_if<vanishes>(apply_at_points<Project<Result>>(x));
  } else if constexpr (!has_levels<Tree::place>) {
    return at_end<Side::bottom>(in_basis<B, A>(placed<Place::faces, G>(x), grid));
  } else {
    return change_basis<Result>(x, metric_at<Tree::place>(grid),
                                std::make_integer_sequence<int, Result::size * V::size>{});
  }
}

template <Basis B, Axes A, Expression X>
auto in_basis(const X& x) {
  return in_basis<B, A>(lift(x), x.grid());
}

/// The contravariant third component of a vector, as a scalar.
template <Expression X>
auto flow_across_levels(const X& v) {
  const auto upward = in_basis<Basis::contravariant, Axes::vertical>(v);
  return apply_at_points<TakeComponent<3>>(upward);
}

}  // namespace detail

/// A vector from its components, as in `make_vector<Physical12>(east, north)`.
template <template <class> class V, Operand... X>
  requires detail::AnyExpression<X...>
[[nodiscard]] auto make_vector(const X&... components) {
  using G = detail::GridOf<X...>;
  using Result = V<typename G::Real>;
  static_assert(sizeof...(X) == Result::size,
                "fuse::make_vector takes one scalar for each axis of the vector");
  return detail::zero_if<(detail::is_zero<X> && ...)>(
      detail::apply_at_points<detail::MakeVector<Result>>(detail::lift_real<G>(components)...));
}

/// The component along axis 1, 2 or 3, in the basis that the vector is held in.
template <int Axis, Expression X>
  requires(Axis >= 1 && Axis <= 3)
[[nodiscard]] auto component(const X& x) {
  using V = typename X::Value;
  if constexpr (detail::check_vector<V>()) {
    static_assert(
        detail::has_axis(V::axes, Axis),
        "fuse::component: the vector does not have this axis; convert it first, as in physical123(u)");
    if constexpr (detail::is_read<detail::TreeOf<X>> &&
                  std::is_same_v<typename V::Part, typename X::Grid::Real>) {
      // A stored vector has a slot for each component, and the others need not be read.
      return detail::part_at<typename V::Part>(detail::lift(x), Axis - V::first);
    } else {
      return detail::zero_if<detail::is_zero<X>>(
          detail::apply_at_points<detail::TakeComponent<Axis>>(detail::lift(x)));
    }
  } else {
    return x;
  }
}

// Each of these functions converts a vector to the basis and the axes in its name, using the metric at the
// points where the vector lies. A component that the vector lacks counts as zero in the basis that the vector
// is held in.
#define FUSE_DETAIL_CONVERSION(name, basis, axes)                         \
  template <Expression X>                                                 \
  [[nodiscard]] auto name(const X& x) {                                   \
    return detail::in_basis<detail::Basis::basis, detail::Axes::axes>(x); \
  }
FUSE_DETAIL_CONVERSION(covariant12, covariant, horizontal)
FUSE_DETAIL_CONVERSION(covariant3, covariant, vertical)
FUSE_DETAIL_CONVERSION(covariant123, covariant, all)
FUSE_DETAIL_CONVERSION(contravariant12, contravariant, horizontal)
FUSE_DETAIL_CONVERSION(contravariant3, contravariant, vertical)
FUSE_DETAIL_CONVERSION(contravariant123, contravariant, all)
FUSE_DETAIL_CONVERSION(physical12, physical, horizontal)
FUSE_DETAIL_CONVERSION(physical3, physical, vertical)
FUSE_DETAIL_CONVERSION(physical123, physical, all)
#undef FUSE_DETAIL_CONVERSION

/// The scalar product of two vectors, which may be in any two bases.
template <Operand A, Operand B>
  requires detail::AnySymbol<A, B>
[[nodiscard]] auto dot(const A& a, const B& b) {
  if constexpr (detail::Absent<A> || detail::Absent<B>) {
    return zero;
  } else {
    using G = detail::GridOf<A, B>;
    using detail::Basis;
    const auto left = detail::lift<G>(a);
    const auto right = detail::lift<G>(b);
    using Left = typename decltype(left)::Tree;
    using Right = typename decltype(right)::Tree;
    using V = typename Right::Value;
    if constexpr (!detail::check_vector<typename Left::Value>() || !detail::check_vector<V>() ||
                  !detail::check_places<Left, Right>()) {
      return detail::constant<G>(typename G::Real{});
    } else {
      constexpr Basis dual = detail::dual_of(V::basis);
      constexpr detail::Place place = detail::largest(Left::place, Right::place);
      const G grid = detail::Access::make<G>(detail::common_grid(left.capture->grid, right.capture->grid));
      const auto partner = detail::in_basis<dual, V::axes>(detail::placed<place, G>(left), grid);
      constexpr bool vanishes = detail::is_zero<std::remove_const_t<decltype(partner)>> || detail::is_zero<B>;
      return detail::zero_if<vanishes>(detail::apply_at_points<detail::Contract>(partner, right));
    }
  }
}

/// Gives `dot(x, x)`, but evaluates `x` only once.
template <Expression X>
[[nodiscard]] auto magnitude_squared(const X& x) {
  using G = typename X::Grid;
  using V = typename X::Value;
  if constexpr (!detail::check_vector<V>()) {
    return x;
  } else if constexpr (!detail::has_levels<detail::place_of<X>>) {
    return detail::at_end<detail::Side::bottom>(magnitude_squared(broadcast(faces, x)));
  } else {
    const auto metric = detail::metric_at<detail::place_of<X>>(x.grid());
    // An entry of the metric is named by two digits, its row and its column. In the physical basis the metric
    // is the identity.
    const auto form = [&]<int... Entry>(std::integer_sequence<int, Entry...> /*entries*/) {
      if constexpr (V::basis == detail::Basis::physical) {
        return detail::apply_at_points<detail::QuadraticForm>(
            detail::lift(x), detail::lift_real<G>(Entry / 10 == Entry % 10)...);
      } else {
        constexpr auto dual = detail::dual_of(V::basis);
        return detail::apply_at_points<detail::QuadraticForm>(
            detail::lift(x), detail::basis_entry<V::basis, dual, Entry / 10, Entry % 10>(metric)...);
      }
    };
    if constexpr (V::size == 1) {
      return form(std::integer_sequence<int, 33>{});
    } else if constexpr (V::size == 2) {
      return form(std::integer_sequence<int, 11, 12, 22>{});
    } else {
      return form(std::integer_sequence<int, 11, 12, 22, 13, 23, 33>{});
    }
  }
}

}  // namespace fuse
