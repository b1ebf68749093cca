// Builds stencils from a rule and its operands. The library's operators and the user's own are both made
// here.
#pragma once

#include <string>
#include <type_traits>

#include <fuse/core/error.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/expr/pointwise.hpp>
#include <fuse/kernel/vertical/stencil_tree.hpp>
#include <fuse/ops/geometry/level.hpp>

namespace fuse {
namespace detail {

/// An expression that a stencil is to read at the offsets `First` to `Last`.
template <int First, int Last, class X>
struct WindowOf {
  X operand;
};

template <int First, int Last, class X, class... Rest>
struct GridOfFirst<WindowOf<First, Last, X>, Rest...> : GridOfFirst<X> {};

template <class T>
inline constexpr bool is_window = false;
template <int First, int Last, class X>
inline constexpr bool is_window<WindowOf<First, Last, X>> = true;

/// Wraps an operand in the tree through which a stencil reads it: a `Window`, or else a `Here`.
template <Place To, class G, class X>
auto stencil_operand(const X& x) {
  if constexpr (is_window<X>) {
    static_assert(std::is_same_v<GridOf<X>, G>, "fuse::stencil: all windows must lie on one grid");
    return stencil_window(x);
  } else {
    const auto here = placed<To, G>(x);
    return assemble<Here<typename decltype(here)::Tree>>(here);
  }
}

/// A window evaluates its operand once for each offset, so a costly operand becomes a stage.
template <int First, int Last, class X>
auto stencil_window(const WindowOf<First, Last, X>& window) {
  const auto operand = staged_if_costly<Last - First>(lift(window.operand), "stencil operand");
  return assemble<Window<First, Last, typename decltype(operand)::Tree>>(operand);
}

FUSE_DETAIL_SETUP void check_rows(const char* name, const GridData& grid, Place place, int fewest_rows) {
  const int missing = fewest_rows - grid.rows(place);
  if (missing <= 0) return;
  refuse({name, " needs at least ", grid.levels.count() + missing,
          " levels with these operands and boundary conditions, but the grid has ", grid.levels.count()});
}

/// Returns `x`, or throws if its grid has too few levels for it.
template <class G, class Tree, class Stages>
Expr<G, Tree, Stages> with_enough_levels(const char* name, Expr<G, Tree, Stages> x) {
  check_rows(name, *x.capture->grid, Tree::place, Tree::fewest_rows);
  return x;
}

template <Place To, class G, class Rule, class... Operands>
auto assemble_stencil(const char* name, const Rule& rule, const Operands&... operands) {
  using Types = StencilTypes<Rule, To, Open, Open, typename Operands::Tree...>;
  if constexpr (CallableWith<Rule, typename Types::template Operand<typename Operands::Tree>...>) {
    using Tree = Stencil<Rule, To, is_periodic<G>, Open, Open, typename Operands::Tree...>;
    check_precision<G, typename Tree::Value>();
    return with_enough_levels(name, assemble<Tree>(constant<G>(rule), operands...));
  } else {
    static_assert(never<Rule>,
                  "fuse::stencil: the rule cannot be called with these operands; it needs a const FUSE_HD "
                  "operator() with one parameter for each");
    return placed<To, G>(0.0);
  }
}

/// Builds a stencil without closures. `name` appears in the message if the grid has too few levels.
template <Place To, class Rule, class... Operands>
auto make_stencil(const char* name, const Rule& rule, const Operands&... operands) {
  using G = GridOf<Operands...>;
  return assemble_stencil<To, G>(name, rule, stencil_operand<To, G>(operands)...);
}

/// Gives the stencil `x` the closure `Rule` at one end. The bottom must be closed before the top, since the
/// leaves of their data come in that order.
template <Side S, class Rule, class X, class Datum>
auto with_closure(const char* name, const X& x, const Datum& datum) {
  const auto at_boundary = at_end<S>(lift<typename X::Grid>(datum));
  using Tree = typename X::Tree::template Closed<S, Closure<Rule, typename decltype(at_boundary)::Tree>>;
  return with_enough_levels(name, assemble<Tree>(x, at_boundary));
}

/// A window of `x` at the points of `From`. A number or a surface value is broadcast to those points.
template <Place From, int First, int Last, class G, class X>
auto window_at(const X& x) {
  return WindowOf<First, Last, decltype(placed<From, G>(x))>{placed<From, G>(x)};
}

template <Place P>
inline constexpr Place other_place = P == Place::centers ? Place::faces : Place::centers;

/// A window of the two points of `x` that lie on either side of each point of `To`.
template <Place To, class G, class X>
auto pair_around(const X& x) {
  constexpr int first = To == Place::faces ? -1 : 0;
  return window_at<other_place<To>, first, first + 1, G>(x);
}

/// Gives faces for an operand on centres, and centres for an operand on faces.
template <class X>
constexpr Place staggered_from() {
  static_assert(has_levels<place_of<X>>,
                "fuse: this operator goes from centres to faces or from faces to centres; say which with "
                "broadcast(centers, x) or broadcast(faces, x)");
  return other_place<place_of<X>>;
}

}  // namespace detail

/// An operand of `stencil` that the rule reads as `x[First]` to `x[Last]`. At the result's index k, `x[i]` is
/// the operand's index k + i; face k lies below centre k.
template <int First, int Last, Expression X>
  requires(First <= Last)
[[nodiscard]] detail::WindowOf<First, Last, X> window(const X& x) {
  static_assert(
      detail::has_levels<detail::place_of<X>>,
      "fuse::window takes an expression on centres or faces; pass a surface value without a window");
  return {x};
}

/// Builds the user's own stencil, which is `rule(operands...)` at each point of `location`. An operand is a
/// `window`, or anything that `pointwise` takes. Points at which a window would leave the column have no
/// value until `set_boundary` gives them one. On a periodic grid, windows wrap.
template <LevelLocation L, class Rule, class... Operands>
  requires(detail::is_window<Operands> || ...)
[[nodiscard]] auto stencil(L /*location*/, const Rule& rule, const Operands&... operands) {
  return detail::make_stencil<L::place>("stencil", rule, operands...);
}

}  // namespace fuse
