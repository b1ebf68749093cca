// The type of expressions. An expression has a tree, a capture, and the set of all the stage types behind it.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/standard_maths.hpp>
#include <fuse/core/type_set.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/field/field.hpp>
#include <fuse/field/table.hpp>
#include <fuse/grid/grid.hpp>
#include <fuse/kernel/stage.hpp>
#include <fuse/values/zero.hpp>

namespace fuse {

/// A term that is absent. It drops out of sums and wipes out products at compile time, and assigns zeros.
inline constexpr Zero zero;

namespace detail {

// nvcc's front end remembers how each template argument was spelt. From `typename X::Tree` it walks to all of
// X, and on to all that X was made of, without noting where it has been. That takes exponential time. To
// avoid it, each member type stands in a base class of its own, and `make_expr` spells a type afresh from
// deduced arguments.
template <class G>
struct NamesGrid {
  using Grid = G;
};
template <class T>
struct NamesTree {
  using Tree = T;
};
template <class V>
struct NamesValue {
  using Value = V;
};
template <class S>
struct NamesStages {
  using Stages = S;
};

template <class T>
constexpr T* type_of = nullptr;

template <class V>
NamesValue<V> names_value(V* /*type*/);

template <class G, class T, class S = TypeSet<>>
class Expr : public NamesGrid<G>,
             public NamesTree<T>,
             public decltype(names_value(type_of<typename T::Value>)),
             public NamesStages<S> {
 public:
  explicit Expr(const Capture& leaves) : capture(leaves) {}
  explicit Expr(Capture && leaves) : capture(static_cast<Capture&&>(leaves)) {}

  /// A `lazy` value can be assigned to a variable whose type allows for more kinds of stage.
  template <SubsetOf<S> Fewer>
  Expr(const Expr<G, T, Fewer>& other) : capture(other.capture) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] G grid() const { return Access::make<G>(capture->grid); }

  explicit operator bool() const {
    static_assert(never<T>,
                  "fuse: `if` and `?:` cannot test an expression, which has a value at each point; write "
                  "where(condition, a, b), or move the test into a point function");
    return false;
  }

  template <LongDouble N>
  FUSE_DETAIL_IN_FORMULAS operator N() const {  // NOLINT(google-explicit-constructor)
    return refuse_standard_maths<N>();
  }

  Capture capture;
};

template <class G, class Tree, class... Stages>
Expr<G, Tree, TypeSet<Stages...>> make_expr(G* /*grid*/, Tree* /*tree*/, TypeSet<Stages...> /*stages*/,
                                            Capture&& leaves) {
  return Expr<G, Tree, TypeSet<Stages...>>(static_cast<Capture&&>(leaves));
}

template <class T>
inline constexpr bool is_expr = false;
template <class G, class T, class S>
inline constexpr bool is_expr<Expr<G, T, S>> = true;

template <class T>
concept Absent = std::same_as<T, Zero>;

}  // namespace detail

/// A field, a profile, or anything built from them.
template <class T>
concept Expression = detail::is_expr<T> || detail::is_field<T>;

/// What may stand beside an expression: another, a real or complex number, a constant vector, or `zero`.
template <class T>
concept Operand = Expression<T> || detail::Number<T> || detail::is_vector<T> || detail::ComplexNumber<T> ||
                  detail::Absent<T>;

namespace detail {

template <class... Operands>
concept AnyExpression = (Expression<Operands> || ...);

template <class... Operands>
struct GridOfFirst {};
template <class First, class... Rest>
struct GridOfFirst<First, Rest...> : GridOfFirst<Rest...> {};
template <Expression First, class... Rest>
struct GridOfFirst<First, Rest...> {
  using Type = typename First::Grid;
};

/// The grid type of the first expression among `Operands`.
template <class... Operands>
using GridOf = typename GridOfFirst<Operands...>::Type;

template <class G, class T>
Expr<G, Constant<T>> constant(const T& value) {
  static_assert(
      std::is_trivially_copyable_v<T> && alignof(T) <= constant_alignment,
      "fuse: a parameter or function object is copied into the kernel, so it must be a plain struct, "
      "with no std::vector, std::string or field in it and no alignment above 8");
  return Expr<G, Constant<T>>(capture_constant(&value, sizeof value, Constant<T>::bytes));
}

/// Turns any operand into an `Expr`. Numbers take the precision of the grid, so that float fields compute in
/// float.
template <class G, class X>
auto lift(const X& x) {
  using Real = typename G::Real;
  if constexpr (Expression<X> && !requires { requires std::same_as<typename X::Grid, G>; }) {
    static_assert(never<X>,
                  "fuse: these values lie on grids of different precision or geometry; bring each to a "
                  "derived grid with on_grid, surface values and axis_index too, or else make them from one "
                  "grid");
    return constant<G>(Real{});
  } else if constexpr (is_expr<X>) {
    return x;
  } else if constexpr (requires { requires X::layout == Layout::axis_list; }) {
    return read_points(x);  // See ops/column/axis_lists.hpp.
  } else if constexpr (is_field<X>) {
    using Tree = Read<typename X::Value, X::Location::place, 0, 0, X::layout == Layout::profile,
                      X::layout == Layout::axis ? axis_width<G> : 1>;
    return Expr<
        G, Tree,
        std::conditional_t<X::layout == Layout::view, TypeSet<Needs<Feature::views>>, StorageNeeds<G>>>(
        capture_field(Access::inside(x)));
  } else if constexpr (is_table<X>) {
    const auto& [data, view] = Access::inside(x);
    return Expr<G, Constant<typename X::View>>(
        capture_constant(&view, sizeof view, Constant<typename X::View>::bytes, data->grid, data));
  } else if constexpr (std::is_floating_point_v<X>) {
    return constant<G>(rounded_quietly<Real>(x));
  } else if constexpr (std::is_integral_v<X> && !std::is_same_v<X, bool>) {
    if (static_cast<X>(static_cast<int>(x)) != x || (x > 0) != (static_cast<int>(x) > 0)) {
      refuse({"an integer in an expression must fit an int; write ", std::to_string(x), " as a real number"});
    }
    return constant<G>(static_cast<int>(x));
  } else if constexpr (ComplexNumber<X>) {
    return constant<G>(Complex<Real>{rounded_quietly<Real>(x.real()), rounded_quietly<Real>(x.imag())});
  } else if constexpr (is_vector<X>) {
    return constant<G>(convert_value<Vector<Real, X::basis, X::axes>>(x));
  } else {
    return constant<G>(x);
  }
}

template <Expression X>
auto lift(const X& x) {
  return lift<typename X::Grid, X>(x);
}

template <Expression X>
using TreeOf = typename decltype(lift(std::declval<const X&>()))::Tree;

template <Expression X>
inline constexpr Place place_of = TreeOf<X>::place;

/// Whether `X` has one value for each column, and no extra axis.
template <Expression X>
inline constexpr bool is_per_column = place_of<X> == Place::surface && TreeOf<X>::width == 1;

/// Makes the expression whose tree is `Tree`, and whose leaves are those of `parts` in order.
template <class Tree, class G, class... Trees, class... Stages>
auto assemble(const Expr<G, Trees, Stages>&... parts) {
  return make_expr(type_of<G>, type_of<Tree>, Union<Stages...>{},
                   capture_parts({&parts.capture...}, Tree::cost));
}

template <class G, class... Trees, class... Stages>
auto gather(const Expr<G, Trees, Stages>&... parts) {
  return assemble<Gathered<Trees...>>(parts...);
}

template <class V, Place P, class G>
Expr<G, ZeroTree<V, P>> zero_on(const GridPointer& grid) {
  return Expr<G, ZeroTree<V, P>>(capture_nothing(grid));
}

template <class... Trees>
constexpr bool check_places() {
  constexpr bool mixed = ((Trees::place == Place::centers) || ...) && ((Trees::place == Place::faces) || ...);
  static_assert(
      !mixed,
      "fuse: one operand is on centres and another on faces; move one of them with to_faces(x, ...) or "
      "to_centers(x)");
  return !mixed;
}

template <class Tree>
constexpr bool check_defined() {
  constexpr bool defined = Tree::undefined_bottom == 0 && Tree::undefined_top == 0;
  static_assert(defined,
                "fuse: this expression has no value at an end of the column; give its stencil a boundary "
                "condition, as in to_faces(x, extrapolate), or use set_boundary");
  return defined;
}

/// Gives `x` at the points of `P`. A number or a surface value is broadcast, and anything else must lie there
/// already.
template <Place P, class G, class X>
auto placed(const X& x) {
  auto lifted = lift<G>(x);
  using Tree = typename decltype(lifted)::Tree;
  if constexpr (Tree::place == P) {
    return lifted;
  } else if constexpr (is_zero_tree<Tree> && !has_levels<Tree::place>) {
    return zero_on<typename Tree::Value, P, G>(lifted.capture->grid);
  } else {
    static_assert(!(Tree::place == Place::faces && P == Place::centers),
                  "fuse: this needs a value on centres but got one on faces; move it with to_centers(x)");
    static_assert(!(Tree::place == Place::centers && P == Place::faces),
                  "fuse: this needs a value on faces but got one on centres; move it with to_faces(x, ...)");
    static_assert(!(has_levels<Tree::place> && P == Place::surface),
                  "fuse: this needs one value for each column but got one with levels; use at_bottom(x), "
                  "at_top(x) or integrate_z(x)");
    return assemble<Broadcast<P, Tree>>(lifted);
  }
}

}  // namespace detail

/// Repeats a surface value at every centre or face of its column.
template <Location L, Expression X>
[[nodiscard]] auto broadcast(L /*location*/, const X& x) {
  return detail::placed<L::place, typename X::Grid>(x);
}

/// Repeats a number at every point of a location of `grid`.
template <AnyGrid G, Location L, detail::Number X>
[[nodiscard]] auto broadcast(const G& grid, L /*location*/, X x) {
  const auto value = detail::placed<L::place, G>(detail::rounded_quietly<typename G::Real>(x));
  return decltype(value)(detail::capture_on(detail::Access::inside(grid), value.capture));
}

}  // namespace fuse
