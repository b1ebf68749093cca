// Folds and scans along a column. They run strictly in order, so the function need not be associative.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/expr/pointwise.hpp>
#include <fuse/kernel/column/scan_stage.hpp>
#include <fuse/ops/geometry/level.hpp>

namespace fuse {

struct Upward {};
struct Downward {};
inline constexpr Upward upward;
inline constexpr Downward downward;

namespace detail {
template <class T>
concept SweepDirection = std::same_as<T, Upward> || std::same_as<T, Downward>;

/// The expression that reads all the operands of a sweep together, as a `Pack`.
template <class G, class... Trees, class... Stages>
auto zipped(const Expr<G, Trees, Stages>&... operands) {
  check_places<Trees...>();
  (check_no_derivatives<typename Trees::Value>(), ...);
  // All lanes share the work of a stage, while only one lane sweeps, or one for each point of a chunk. Work
  // in a lone lane therefore counts several times over in the decision to give an operand its own stage.
  constexpr int sweep_penalty = Pointwise<Trees...>::width == 1 ? 4 : 1;
  return [](const auto&... cheap) {
    return assemble<Apply<MakePack, typename std::remove_cvref_t<decltype(cheap)>::Tree...>>(cheap...);
  }(staged_if_costly<sweep_penalty>(operands, "operand of a sweep")...);
}

/// What `zip` returns. It is not an expression, so only a fold or a scan accepts it.
template <class X>
struct Zip {
  using Grid = typename X::Grid;
  X operands;
};

template <class T>
inline constexpr bool is_zip = false;
template <class X>
inline constexpr bool is_zip<Zip<X>> = true;

template <class X>
concept SweepOperand = Expression<X> || is_zip<X>;

template <class X>
auto operands_of(const X& x) {
  if constexpr (is_zip<X>) {
    return x.operands;
  } else {
    return zipped(lift(x));
  }
}

/// Whether `function(state, operands...)` can be called, and gives a `State` again.
template <class Function, class State, class Operands>
inline constexpr bool folds = false;
template <class Function, class State, class... Trees>
  requires std::same_as<ResultOf<Function, State, typename Trees::Value...>, State>
inline constexpr bool folds<Function, State, Apply<MakePack, Trees...>> = true;

/// The type of a sweep's only operand, or `FirstValue` if it has several.
template <class Operands>
struct OnlyValue {
  using Type = FirstValue;
};
template <class Tree>
struct OnlyValue<Apply<MakePack, Tree>> {
  using Type = typename Tree::Value;
};

/// Makes an expression of the start value, and so settles the type of the state. `zero` takes the type of the
/// only operand, and is real if there are several. A whole number becomes real if the function accepts a real
/// state, unless the only operand is whole too.
template <class G, class Function, class Operands, class Start>
auto lift_start(const Start& start) {
  using Only = typename OnlyValue<Operands>::Type;
  constexpr bool lone = !std::is_same_v<Only, FirstValue>;
  if constexpr (Absent<Start>) {
    return zero_on<std::conditional_t<lone, Only, typename G::Real>, Place::anywhere, G>(nullptr);
  } else if constexpr (!Number<Start> || std::is_same_v<Start, bool>) {
    return lift<G>(start);
  } else if constexpr (!std::is_integral_v<Only> && folds<Function, typename G::Real, Operands>) {
    return lift_real<G>(start);
  } else {
    return lift<G>(start);
  }
}

template <class Function, class State>
constexpr void check_sweep_function() {
  static_assert(
      StopsEarly<Function, State> == requires(Function& function, State& state) { function.done(state); },
      "fuse: `done` must be const, and take the state by value or by const reference");
  static_assert(
      Storable<OutputOf<Function, State>>,
      "fuse: a sweep gives numbers, vectors or records; for any other state, give its function a const "
      "member output(state)");
}

/// Builds a scan, or a fold if `To` is the surface. `name` appears in `explain`.
template <Place To, class D, class Function, class X, class Start>
auto make_scan(const char* name, const Function& function, const X& x, const Start& start) {
  using G = typename X::Grid;
  const auto operands = operands_of(x);
  using Source = typename decltype(operands)::Tree;
  constexpr Place from = Source::place;
  constexpr bool has_start = !std::is_same_v<Start, FirstValue>;
  static_assert(has_levels<from>,
                "fuse: a fold, scan or column integral takes an expression on centres or faces; "
                "use broadcast(centers, x)");
  static_assert(
      !is_periodic<G> || To == from || To == Place::surface,
      "fuse: a periodic column has no end face to start from, so a scan must stay on centres or on faces");
  static_assert(has_start || from != Place::centers || To != Place::faces,
                "fuse: a scan from centres to faces needs a start value for its first face");
  static_assert(has_start || !is_zip<X>, "fuse: a sweep over several operands needs a start value");
  check_defined<Source>();
  const auto first = lift_start<G, Function, Source>(start);
  using First = typename decltype(first)::Tree;
  static_assert(!has_levels<First::place>,
                "fuse: the start value of a fold or scan is a number, a struct or a surface value");
  check_no_derivatives<typename First::Value>();
  using State = std::conditional_t<has_start, typename First::Value, typename OnlyValue<Source>::Type>;
  if constexpr (folds<Function, State, Source>) {
    check_sweep_function<Function, State>();
    using Stage = ScanStage<std::is_same_v<D, Upward>, To, Constant<Function>, Source, First, State>;
    return add_stage<Stage, typename Stage::Result>(gather(constant<G>(function), operands, first),
                                                    StageReason::helper, name);
  } else {
    // An operand with derivatives was refused above, and that message must not come second to this one.
    static_assert(has_duals<typename OnlyValue<Source>::Type>,
                  "fuse: the function of a fold or scan needs a const FUSE_HD operator()(state, values...) "
                  "that returns "
                  "the next state, of the same type as the start value");
    return zero_on<State, To, G>(nullptr);
  }
}

}  // namespace detail

/// Passes several operands to a fold or scan, whose function then takes `(state, x, y, ...)`. Each operand
/// may be anything that `pointwise` takes.
template <class... X>
  requires detail::AnyExpression<X...>
[[nodiscard]] auto zip(const X&... operands) {
  return detail::Zip<decltype(detail::zipped(detail::lift<detail::GridOf<X...>>(operands)...))>{
      detail::zipped(detail::lift<detail::GridOf<X...>>(operands)...)};
}

/// The last state of `state = function(state, x)` through the column, as a surface value. It starts from
/// `start` (a number, a struct or a surface value), or else from the first x. If the function has a member
/// `done(state)`, the sweep stops once that is true; if it has `output(state)`, that is the result.
template <detail::SweepDirection D, class Function, detail::SweepOperand X, class Start = detail::FirstValue>
[[nodiscard]] auto fold(D /*direction*/, const Function& function, const X& x, const Start& start = {}) {
  return detail::make_scan<detail::Place::surface, D>("fold", function, x, start);
}

/// Like `fold`, but gives the state at every point of `location`. Each point holds the fold of all the values
/// of `x` that the sweep has passed. From centres to faces, the first face holds `start`. From faces to
/// centres, a cell's value includes both of its faces.
template <LevelLocation L, detail::SweepDirection D, class Function, detail::SweepOperand X,
          class Start = detail::FirstValue>
[[nodiscard]] auto scan(L /*location*/, D /*direction*/, const Function& function, const X& x,
                        const Start& start = {}) {
  return detail::make_scan<L::place, D>("scan", function, x, start);
}

}  // namespace fuse
