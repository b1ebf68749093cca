// Folds and scans along a column. They run strictly in order, so the function need not be associative.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/expr/pointwise.hpp>
#include <fuse/ops/level.hpp>

namespace fuse {

struct Upward {};
struct Downward {};
inline constexpr Upward upward;
inline constexpr Downward downward;

template <class T>
concept Direction = std::same_as<T, Upward> || std::same_as<T, Downward>;

namespace detail {

/// Stands for a start value that was not given: the first value of the operand is the first state.
struct FirstValue {};

/// state = function(state, x) through the levels of `X`, with the states written at `To`.
template <bool Up, Place To, class Function, class X, class Start>
struct ScanStage {
  static constexpr bool has_start = !std::is_same_v<typename Start::Value, FirstValue>;
  using State = typename std::conditional_t<has_start, Start, X>::Value;
  using Leaves = Pointwise<Function, X, Start>;
  static constexpr int slots = Leaves::slots + scalar_count<State>;
  static constexpr int bytes = Leaves::bytes;
  static constexpr SlotSet surface_slots = Leaves::surface_slots;
  // With these it can stand for its tree while its leaves are gathered.
  using Value = State;
  static constexpr int cost = 0;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    frame.serially([&]() FUSE_DETAIL_FORCE_INLINE { sweep(Cursor<Frame, false>{frame}); });
  }

 private:
  template <class C>
  FUSE_HD static void sweep(C cursor) {
    const C operand = cursor.template child<1, Function>();
    const int count = cursor.template rows<X::place>();
    // Steps count from the end where the sweep starts. After it reads its i-th value it writes point i + lag.
    constexpr int lag = To == X::place || To == Place::surface ? 0 : (To == Place::faces ? 1 : -1);
    const auto read = [&](int step)
                          FUSE_DETAIL_FORCE_INLINE { return X::at(operand, Up ? step : count - 1 - step); };
    const auto write = [&](int step, const State& state) FUSE_DETAIL_FORCE_INLINE {
      if (To != Place::surface && step + lag >= 0) {
        write_value(cursor.frame, Leaves::slots, Up ? step + lag : count - 1 - step, state);
      }
    };
    State state{};
    if constexpr (has_start) {
      state = Start::at(cursor.template child<2, Function, X>(), 0);
    } else {
      state = read(0);
    }
    write(has_start ? -1 : 0, state);
    for (int step = has_start ? 0 : 1; step < count; ++step) {
      state = Function::at(cursor, 0)(state, read(step));
      write(step, state);
    }
    if (To == Place::surface) write_value(cursor.frame, Leaves::slots, 0, state);
  }
};

template <class Function, class State, class Value>
concept Folds = std::same_as<ResultOf<Function, State, Value>, State>;

template <class G, class X, class Start>
auto lift_start(const Start& start) {
  if constexpr (Number<Start> && !std::is_same_v<Start, bool> && !std::is_integral_v<typename X::Value> &&
                Number<typename X::Value>) {
    return lift_real<G>(start);
  } else if constexpr (Absent<Start>) {
    return zero_on<typename X::Value, Place::anywhere, G>(nullptr);
  } else {
    return lift<G>(start);
  }
}

template <Place To, class D, class Function, class X, class Start>
auto make_scan(const char* name, const Function& function, const X& x, const Start& start) {
  using G = typename X::Grid;
  constexpr Place from = place_of<X>;
  static_assert(has_levels<from>,
                "fuse: a fold, scan or column integral takes an expression on centres or faces; "
                "use broadcast(centers, x)");
  static_assert(
      !is_periodic<G> || To == from || To == Place::surface,
      "fuse: a periodic column has no end face to start from, so a scan must stay on centres or on faces");
  static_assert(!(from == Place::centers && To == Place::faces && std::is_same_v<Start, FirstValue>),
                "fuse: a scan from centres to faces needs a start value for its first face");
  check_defined<TreeOf<X>>();
  // All lanes share the work of the operand, and one lane sweeps.
  const auto operand = staged_if_dear<4>(lift(x), "operand of a sweep");
  const auto first = lift_start<G, X>(start);
  using Source = typename decltype(operand)::Tree;
  using First = typename decltype(first)::Tree;
  static_assert(!has_levels<First::place>,
                "fuse: the start value of a fold or scan is a number, a record or a surface value");
  using Stage = ScanStage<std::is_same_v<D, Upward>, To, Constant<Function>, Source, First>;
  using State = typename Stage::State;
  if constexpr (Folds<Function, State, typename Source::Value>) {
    return add_stage<Stage, Read<State, To>>(assemble<Stage>(constant<G>(function), operand, first),
                                             Role::helper, name);
  } else {
    static_assert(
        never<Function>,
        "fuse: the function of a fold or scan needs a const FUSE_HD operator()(state, value) that returns "
        "the next state, of the same type as the start value");
    return zero_on<State, To, G>(nullptr);
  }
}

}  // namespace detail

/// The last state of `state = function(state, x)` through the column, as a surface value. It starts from
/// `start` (a number, a record or a surface value), or else from the first x.
template <Direction D, class Function, Expression X, class Start = detail::FirstValue>
[[nodiscard]] auto fold(D /*direction*/, const Function& function, const X& x, const Start& start = {}) {
  return detail::make_scan<detail::Place::surface, D>("fold", function, x, start);
}

/// Every state of the same fold, at `location`: each point has the fold of all of `x` that the sweep has
/// passed. From centres to faces the first face has `start`; from faces to centres a cell includes both its
/// faces.
template <LevelLocation L, Direction D, class Function, Expression X, class Start = detail::FirstValue>
[[nodiscard]] auto scan(L /*location*/, D /*direction*/, const Function& function, const X& x,
                        const Start& start = {}) {
  return detail::make_scan<L::place, D>("scan", function, x, start);
}

}  // namespace fuse
