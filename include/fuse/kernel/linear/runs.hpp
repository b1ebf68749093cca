// The runs into which the partition method cuts a column: their length, the loops over them, and the values
// that are kept of each from one phase to the next. partition_method.hpp explains the method.
#pragma once

#include <type_traits>

#include <fuse/kernel/stage.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

/// A back end tunes the solve by a struct `SolveTuning` in its frame, which has:
///
///   run_length    how many block rows make a run
///   marks_runs    whether a vector loop over runs needs the marks of run_marks.hpp
///
/// The run length decides where the column is cut, and so how the solution is rounded. Back ends may differ
/// in it, and then differ in the last digits. But within one back end it must be a constant, so that a
/// column's result does not depend on its tile or on how many lanes it has.
template <class Frame>
inline constexpr int run_length = std::remove_cvref_t<Frame>::SolveTuning::run_length;

/// The values that are kept of run j, whose separator is s[j].
enum class OfRun : int {
  // The separator's row is below s[j-1] + here s[j] + above s[j+1] = right. Until the join, `above`
  // multiplies the first unknown of the next run instead. Once s[j] is known it replaces `right`. An
  // elimination that finds no solution leaves `right` alone.
  below,
  here,
  above,
  right,
  // The disturbance of that row, and later its effect on s[j].
  disturbed,
  // The run's first unknown is constant + by_below s[j-1] + by_own s[j].
  constant,
  by_below,
  by_own,
  // The run's highest grade is found last, when `below` is no longer needed.
  grade = below,
};

/// Throughout, `run` is the number of one run, counted from the bottom, and `runs` is how many there are.
template <class System>
struct RunsOf {
  using Real = typename System::Real;
  using Block = typename System::Block;
  static constexpr int width = System::width;

  /// The system's work array holds the kept values.
  static constexpr int work_slot = System::work_slot;

  // The next three stand in for the tree of `for_levels`, in loops that count runs and not levels.

  /// A loop that takes each run once, in one copy of its code.
  struct EachOnce : Pointwise<> {
    using Value = Real;
    static constexpr int width = System::width;
    static constexpr bool each_level_once = true;
    static constexpr VectorUse vector_use = VectorUse::narrow;
  };

  /// A loop that may repeat runs to fill a vector. The last run may reach past the top of the column, and so
  /// needs the code for boundaries.
  struct InVectors : EachOnce {
    static constexpr bool each_level_once = false;
    static constexpr int margin_top = 1;
  };

  /// The loop that joins neighbouring runs, which has too little work for a vector loop to pay.
  struct Joins : EachOnce {
    static constexpr VectorUse vector_use = VectorUse::none;
  };

  template <class Frame>
  FUSE_HD static int count(const Frame& frame) {
    // The work array is as long as a slot, which has a multiple of 8 rows.
    static_assert(run_length<Frame> >= 8, "The work array must have room for eight values of each run");
    constexpr int rows_in_run = run_length<Frame> * System::levels;
    return (frame.template end<System::longest>() - frame.first() + rows_in_run - 1) / rows_in_run;
  }

  /// Where the values of one kind start in the work array. They lie side by side, run after run.
  FUSE_HD static int start_of(OfRun what, int runs) { return static_cast<int>(what) * runs; }

  template <int Rows, int Columns, class C>
  FUSE_HD static void keep(C cursor, OfRun what, int run, int runs,
                           const SmallMatrix<Real, Rows, Columns>& value) {
    write_value<width>(cursor, work_slot, start_of(what, runs) + run, value);
  }

  template <class V, class C>
  FUSE_HD static V kept(C cursor, OfRun what, int run, int runs) {
    cursor.slot = work_slot;
    return System::Work::template Holding<V>::at(cursor, start_of(what, runs) + run);
  }

  template <class C>
  FUSE_HD static Block block(C cursor, OfRun what, int run, int runs) {
    return kept<Block>(cursor, what, run, runs);
  }

  template <class C>
  FUSE_HD static auto unknowns(C cursor, OfRun what, int run, int runs) {
    return kept<typename System::Unknowns>(cursor, what, run, runs);
  }

  template <class C>
  FUSE_HD static auto effect(C cursor, OfRun what, int run, int runs) {
    return kept<typename System::Effect>(cursor, what, run, runs);
  }

  /// What was kept of the run below, or zero for the lowest run. To avoid a branch, that run reads the value
  /// before its own in the work array, and drops it.
  template <class V, class C>
  FUSE_HD static V kept_below(C cursor, OfRun what, int run, int runs, bool not_lowest) {
    const auto value = kept<V>(cursor, what, run - 1, runs);
    return V::from([&](int index)
                       FUSE_DETAIL_FORCE_INLINE { return fuse::where(not_lowest, value[index], 0); });
  }
};

}  // namespace fuse::detail
