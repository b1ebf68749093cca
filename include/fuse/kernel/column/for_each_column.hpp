// The stage of `for_each_column`, which calls the user's function with views of the slots of one column.
#pragma once

#include <cstddef>
#include <utility>

#include <fuse/kernel/column/loop_arguments.hpp>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

template <class Function, class... Passed>
concept TakesAsPassed = requires(const Function& function) { function(std::declval<Passed>()...); };

/// Calls the function once in each column, or once for each point of a chunk. After the arguments' outputs
/// comes one more, which says whether the function kept within its views. If an argument is a list, the stage
/// must run as a `Listed` one.
template <class Function, class... Arguments>
struct PlainLoopStage : StageOver<Pointwise<Function, Arguments...>, (Arguments::outputs + ... + 1)> {
  using Leaves = Pointwise<Function, Arguments...>;
  static constexpr int cost = 40;  // a guess
  static constexpr bool serial = true;
  static constexpr int level_wait = cost;
  static_assert(
      ((Arguments::outputs == 0 || Arguments::width == Leaves::width) && ...),
      "fuse::for_each_column: if one argument has an extra axis, all that are written need it; to see all "
      "its points at once, pass axis_split(x) or inout(field, whole_axis)");

  template <class Frame>
  FUSE_HD static int count_inputs(const Frame& frame) {
    return starts_in(frame, Indices{}).outputs[0];
  }

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    run_with(frame, starts_in(frame, Indices{}), Indices{});
  }

 private:
  using Indices = std::index_sequence_for<Arguments...>;
  static constexpr std::size_t count = sizeof...(Arguments);

  /// For each argument, and for their end: the input slots that the lists before it take, and its first
  /// output.
  struct Starts {
    int listed[count + 1];
    int outputs[count + 1];
  };

  template <std::size_t Index, class C>
  FUSE_HD static C leaves_of(C cursor, int listed) {
    cursor.slot = listed;
    return cursor.template child<Index + 1, Function, Arguments...>();
  }

  template <class Frame, std::size_t... I>
  FUSE_HD static Starts starts_in(const Frame& frame, std::index_sequence<I...> /*arguments*/) {
    const Cursor<Frame, false> cursor{frame};
    Starts starts{};
    ((starts.listed[I + 1] = starts.listed[I] + Arguments::count_listed(leaves_of<I>(cursor, 0))), ...);
    starts.outputs[0] = Leaves::slots + starts.listed[count];
    ((starts.outputs[I + 1] = starts.outputs[I] + Arguments::count_outputs(leaves_of<I>(cursor, 0))), ...);
    return starts;
  }

  template <class Frame, std::size_t... I>
  FUSE_HD static void run_with(const Frame& frame, const Starts& starts,
                               std::index_sequence<I...> /*arguments*/) {
    using C = Cursor<Frame, false>;
    (Arguments::prepare(leaves_of<I>(C{frame}, starts.listed[I]), starts.outputs[I]), ...);
    frame.barrier();
    frame.template serially<Leaves::width>([&](int point) {
      const C cursor{frame, point};
      bool strayed = false;
      // A routine that was written for a column assumes that there is at least one cell.
      if (cursor.template last<Place::centers>() >= cursor.first()) {
        call(cursor, LoopSlots<C, typename Arguments::Held>{
                         leaves_of<I>(cursor, starts.listed[I]), starts.outputs[I], strayed, {}}...);
      }
      write_value<Leaves::width>(cursor, starts.outputs[count], 0, !strayed);
    });
  }

  template <class C, class... Slots>
  FUSE_HD static void call(C cursor, const Slots&... slots) {
    static_assert(
        TakesAsPassed<typename Function::Value, decltype(Arguments::pass(slots))...>,
        "fuse::for_each_column needs a const FUSE_HD operator() that takes a ColumnView for each "
        "argument with levels, a ListView for each list or whole axis, and a T& for each surface output");
    Function::at(cursor, 0)(Arguments::pass(slots)...);
    (Arguments::finish(slots), ...);
  }
};

}  // namespace fuse::detail
