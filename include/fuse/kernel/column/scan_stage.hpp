// The stage of every fold and scan. It carries a state through the levels, strictly in order.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/core/pack.hpp>
#include <fuse/kernel/per_point.hpp>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

/// Stands for a start value that was not given. The operand's first value is then the first state.
struct FirstValue {};

/// Whether the function of a sweep can end it early, through a member `done(state)`.
template <class Function, class State>
concept StopsEarly = requires(const Function& function, const State& state) { function.done(state); };

/// What a sweep writes for a state: `function.output(state)` if that exists, and otherwise the state.
template <class Function, class State>
FUSE_HD auto output_of(const Function& function, const State& state) {
  if constexpr (requires { function.output(state); }) {
    return function.output(state);
  } else {
    return state;
  }
}

template <class Function, class State>
using OutputOf = decltype(output_of(std::declval<const Function&>(), std::declval<const State&>()));

/// Bundles the operands of a sweep, so that they can be read ahead of the state that needs them.
struct MakePack {
  static constexpr int cost = 0;
  template <class... Values>
  FUSE_HD Pack<Values...> operator()(const Values&... values) const {
    return {{{values}...}};
  }
};

/// Runs state = function(state, operands...) through the levels of `X`, whose value is a `Pack` of the
/// operands. It writes an output at each level of `To`, or only the last one if `To` is the surface.
template <bool Up, Place To, class Function, class X, class Start, class State>
struct ScanStage
    : StageOver<Pointwise<Function, X, Start>, scalar_count<OutputOf<typename Function::Value, State>>> {
  using Leaves = Pointwise<Function, X, Start>;
  static constexpr int width = Leaves::width;
  static constexpr int cost = Leaves::cost + 8 * scalar_count<OutputOf<typename Function::Value, State>>;
  static constexpr bool serial = true;
  /// The library's own rules state their cost. Nothing is known of a user's function, but one that couples n
  /// values may have to solve for them.
  static constexpr int coupled =
      requires { Function::Value::cost; } ? 0 : scalar_count<OutputOf<typename Function::Value, State>>;
  static constexpr int level_wait = cost / 4 + (coupled < 16 ? coupled * coupled * coupled : 4096) / 2;
  /// The states of all the lanes lie on the stack.
  static constexpr bool takes_batches = width == 1 && sizeof(State) <= 1024;
  using Result = Read<OutputOf<typename Function::Value, State>, To, 0, 0, false, width>;
  /// On the way up from faces to centres, an output needs the operands of the level above its own.
  static constexpr StageForm form = !Up ? StageForm::levels_downward
                                    : X::place == Place::faces && To == Place::centers
                                        ? StageForm::column
                                        : StageForm::levels_upward;
  static constexpr Place swept = largest(X::place, To);
  using Carried = State;
  /// A level is written only once its operands have been read, so an input can be overwritten unless the
  /// sweep looks back at it. The start value is read before anything is written.
  static constexpr SlotSet overwritable =
      To == Place::surface
          ? 0
          : first_slots(Leaves::slots) &
                ~(X::reach.far | (Up ? X::reach.below : (X::place < To ? 0 : X::reach.above)));

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const int count = frame.template end<X::place>() - frame.first();
    if constexpr (BatchOfColumns<Frame>) {
      sweep_all_points<Frame::most_lanes>(frame, count);
    } else if constexpr (width > 1 && Frame::points_in_turn) {
      sweep_all_points<width>(frame, count);
    } else {
      frame.template serially<width>(
          [&](int point) FUSE_DETAIL_FORCE_INLINE { sweep(Cursor<Frame, false>{frame, point}, count); });
    }
  }

  /// The state before the first call of `run_level`. It reads only the slots of the start value.
  template <class Frame>
  FUSE_HD static State first_state(const Frame& frame) {
    State state{};
    frame.template serially<width>(
        [&](int point) FUSE_DETAIL_FORCE_INLINE { state = start(Cursor<Frame, false>{frame, point}); });
    return state;
  }

  /// Takes the sweep through level k, in a loop that other stages share. That loop may start and end beyond
  /// the sweep's own levels. `closes` marks its last turn.
  template <class Frame>
  FUSE_HD static void run_level(const Frame& frame, int k, bool closes, State& state) {
    const int count = frame.template end<X::place>() - frame.first();
    const int position = Up ? k - frame.first() : frame.first() + count - 1 - k;
    frame.template serially<width>([&](int point) FUSE_DETAIL_FORCE_INLINE {
      const Cursor<Frame, false> cursor{frame, point};
      const bool has_output = k >= frame.first() && k < frame.template end<To>();
      // Face k lies below centre k, so on the way up it gets the state that has not yet taken that in.
      constexpr bool writes_first = Up && lag > 0;
      if (writes_first && has_output) write(cursor, k, state);
      if (position >= 0 && position < count) {
        if constexpr (!has_start) {
          if (position == 0) state = read(cursor, count, position).pass_to(Identity{});
        }
        if (position >= first_position && !done(cursor, state))
          state = read(cursor, count, position).pass_to(Function::at(cursor, 0), state);
      }
      if (To == Place::surface ? closes : !writes_first && has_output)
        write(cursor, To == Place::surface ? 0 : k, state);
    });
  }

 private:
  static constexpr bool has_start = !std::is_same_v<typename Start::Value, FirstValue>;
  static constexpr bool stops = StopsEarly<typename Function::Value, State>;
  // Positions count from the end at which the sweep starts. After it reads the operands at position i, the
  // sweep writes its output at position i + lag.
  static constexpr int lag = To == X::place || To == Place::surface ? 0 : (To == Place::faces ? 1 : -1);
  static constexpr int first_position = has_start ? 0 : 1;

  struct Identity {
    FUSE_HD State operator()(const State& state) const { return state; }
  };

  template <class C>
  FUSE_HD static auto read(C cursor, int count, int position) {
    return X::at(cursor.template child<1, Function>(),
                 cursor.first() + (Up ? position : count - 1 - position));
  }

  template <class C>
  FUSE_HD static void write(C cursor, int k, const State& state) {
    write_value<width>(cursor, Leaves::slots, k, output_of(Function::at(cursor, 0), state));
  }

  /// Writes the output of the state that has taken in the operands at `position`, if there is a level for it.
  template <class C>
  FUSE_HD static void write_level(C cursor, int count, int position, const State& state) {
    if (To != Place::surface && (lag >= 0 || position > 0))
      write(cursor, cursor.first() + (Up ? position + lag : count - 1 - position), state);
  }

  template <class C>
  FUSE_HD static State start([[maybe_unused]] C cursor) {
    if constexpr (has_start) {
      return Start::at(cursor.template child<2, Function, X>(), 0);
    } else {
      return missing_value<State>();
    }
  }

  /// Gives the first state, and writes its output if a level holds it.
  template <class C>
  FUSE_HD static State begin(C cursor, int count) {
    if constexpr (has_start) {
      const State state = start(cursor);
      if (lag > 0) write_level(cursor, count, -1, state);
      return state;
    } else {
      if (C::ranged && count == 0) return missing_value<State>();
      const State state = read(cursor, count, 0).pass_to(Identity{});
      write_level(cursor, count, 0, state);
      return state;
    }
  }

  template <class C>
  FUSE_HD static bool done([[maybe_unused]] C cursor, [[maybe_unused]] const State& state) {
    if constexpr (stops) {
      return Function::at(cursor, 0).done(state);
    } else {
      return false;
    }
  }

  template <class C>
  FUSE_HD static void sweep(C cursor, int count) {
    // From centres to faces, a face is written only when the operands beyond it have been read.
    State state = lag > 0 ? start(cursor) : begin(cursor, count);
    int position = first_position;
    const auto advance = [&](const typename X::Value& operands) FUSE_DETAIL_FORCE_INLINE {
      if constexpr (lag > 0) write_level(cursor, count, position - 1, state);
      if (!done(cursor, state)) state = operands.pass_to(Function::at(cursor, 0), state);
      if constexpr (lag <= 0) write_level(cursor, count, position, state);
      ++position;
    };
    // The operands of several levels are read at once, since no compiler can move their loads above a store.
    constexpr int batch =
        std::remove_cvref_t<decltype(cursor.frame)>::template sweep_batch<typename X::Value>;
    if constexpr (batch > 1) {
      FUSE_DETAIL_KEEP_LOOP
      while (position + batch <= count && !done(cursor, state)) {
        typename X::Value operands[batch];
        FUSE_DETAIL_UNROLL
        for (int i = 0; i < batch; ++i) operands[i] = read(cursor, count, position + i);
        FUSE_DETAIL_UNROLL
        for (int i = 0; i < batch; ++i) advance(operands[i]);
      }
    }
    FUSE_DETAIL_KEEP_LOOP
    while (position < count && !done(cursor, state)) advance(read(cursor, count, position));
    if constexpr (lag > 0) write_level(cursor, count, position - 1, state);
    // After an early stop, the remaining levels repeat the last output.
    for (; stops && To != Place::surface && position < count; ++position)
      write_level(cursor, count, position, state);
    if (To == Place::surface) write(cursor, 0, state);
  }

  /// Sweeps all the points of a chunk, or all the lanes of a batch, together. The loop over them is then the
  /// inner one.
  template <int MostPoints, class Frame>
  FUSE_HD static void sweep_all_points(const Frame& frame, int count) {
    using C = Cursor<Frame, false>;
    StatePerPoint<State, MostPoints, std::is_same_v<State, typename Result::Value>> states;
    const auto each_point = [&](const auto& body) FUSE_DETAIL_FORCE_INLINE {
      if constexpr (C::in_batch) {
        frame.each_lane(Up, body);
      } else {
        frame.template serially<width>(body);
      }
    };
    each_point([&](int point) FUSE_DETAIL_FORCE_INLINE { states.set(point, begin(C{frame, point}, count)); });
    const auto all_done = [&]() FUSE_DETAIL_FORCE_INLINE {
      int going = 0;
      each_point([&](int point)
                     FUSE_DETAIL_FORCE_INLINE { going += done(C{frame, point}, states.get(point)) ? 0 : 1; });
      return going == 0;
    };
    int position = first_position;
    for (; position < count && !(stops && all_done()); ++position) {
      each_point([&](int point) FUSE_DETAIL_FORCE_INLINE {
        const C cursor{frame, point};
        State state = states.get(point);
        if (!done(cursor, state))
          state = read(cursor, count, position).pass_to(Function::at(cursor, 0), state);
        states.set(point, state);
        write_level(cursor, count, position, state);
      });
    }
    for (; stops && To != Place::surface && position < count; ++position) {
      each_point([&](int point) FUSE_DETAIL_FORCE_INLINE {
        write_level(C{frame, point}, count, position, states.get(point));
      });
    }
    if (To == Place::surface)
      each_point([&](int point) FUSE_DETAIL_FORCE_INLINE { write(C{frame, point}, 0, states.get(point)); });
  }
};

}  // namespace fuse::detail
