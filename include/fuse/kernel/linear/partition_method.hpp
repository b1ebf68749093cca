// Eliminates a block-tridiagonal system by the partition method, so that several lanes can share one column.
//
// The column is cut into *runs* of a fixed number of block rows (runs.hpp). The last unknown of run j is its
// *separator* s[j]. Once the separators are known, the runs are independent. The method has four phases:
//
//   eliminate          Each run takes its other unknowns out of its separator's row. It also writes its
//                      first unknown as constant + by_below s[j-1] + by_own s[j].
//   join               Each separator's row takes out the first unknown of the run above, by that formula.
//                      This leaves a short block-tridiagonal system in the separators alone.
//   solve_separators   One lane solves that system, by a sweep up and a sweep down.
//   substitute         Each run solves for its other unknowns, with the separators known.
//
// Each run takes one lane: a thread on a GPU, or a place in a vector on a CPU. The same phases can also find
// the effect of a disturbance (disturbance.hpp), which is how a solve bounds its error.
#pragma once

#include <cmath>
#include <type_traits>

#include <fuse/kernel/linear/banded_system.hpp>
#include <fuse/kernel/linear/disturbance.hpp>
#include <fuse/kernel/linear/run_marks.hpp>
#include <fuse/kernel/linear/runs.hpp>

namespace fuse::detail {

/// A `Goal` says what one elimination is to find:
///
///   solves, disturbs                  whether to find the solution, and the effect of a disturbance
///   vectorised                        whether its code is worth writing out and vectorising
///   wanted(cursor)                    whether this column takes part
///   disturbance(cursor, row, block)   how far each equation of a block row may be off; not negative
///   grade(cursor, block, effect)      a number for an effect, of which each run keeps the highest
template <class System>
struct PartitionMethod {
  using Real = typename System::Real;
  using Runs = RunsOf<System>;
  using Block = typename Runs::Block;
  using Inverse = SmallInverse<Real, System::size>;
  using Unknowns = typename System::Unknowns;
  using Effect = typename System::Effect;
  using Row = typename System::Row;
  static constexpr int width = System::width;

  /// Runs all four phases. It ends without a barrier.
  template <class Goal, class Frame>
  FUSE_HD static void run(const Frame& frame, int runs) {
    using C = Cursor<Frame, false>;
    using Loop = std::conditional_t<Goal::vectorised, typename Runs::InVectors, typename Runs::EachOnce>;
    // Both times, the marks go to a place that the next loop over runs does not write.
    Marks::template write<Goal::vectorised>(frame, System::slots, runs, runs);
    frame.template for_levels<Loop>(0, runs, [&](auto clear, int run, int point) FUSE_DETAIL_FORCE_INLINE {
      if (Goal::wanted(C{frame, point}))
        eliminate<Goal, Goal::vectorised&& decltype(clear)::value>(C{frame, point}, run, runs);
    });
    frame.barrier();
    frame.template for_levels<typename Runs::Joins>(
        0, runs - 1, [&](auto /*clear*/, int run, int point) FUSE_DETAIL_FORCE_INLINE {
          if (Goal::wanted(C{frame, point})) join<Goal>(C{frame, point}, run, runs);
        });
    frame.barrier();
    Marks::template write<Goal::vectorised>(frame, Runs::work_slot, Runs::start_of(OfRun::by_own, runs),
                                            runs);
    frame.template serially<width>([&](int point) {
      if (Goal::wanted(C{frame, point})) solve_separators<Goal>(C{frame, point}, runs);
    });
    frame.barrier();
    frame.template for_levels<Loop>(0, runs, [&](auto clear, int run, int point) FUSE_DETAIL_FORCE_INLINE {
      if (Goal::wanted(C{frame, point}))
        substitute<Goal, Goal::vectorised&& decltype(clear)::value>(C{frame, point}, run, runs);
    });
  }

 private:
  using Disturbed = Effects<System>;
  using Marks = RunMarks<Real, width>;

  /// Only a goal that is after effects alone pays for testing its pivots.
  template <class Goal>
  FUSE_HD static Inverse invert_pivot(const Block& diagonal, const Block& taken) {
    if constexpr (Goal::solves) {
      return Inverse(diagonal - taken);
    } else {
      return Disturbed::invert_pivot(diagonal, taken);
    }
  }

  /// Sweeps up through one run. `Clear` promises that all its rows lie within the column.
  template <class Goal, bool Clear, class C>
  FUSE_HD static void eliminate(C cursor, int run, int runs) {
    constexpr int count = run_length<decltype(cursor.frame)>;
    // With s the separator below, the sweep holds two formulas in the next unknown x:
    //   the latest unknown = offset - spike s - gain x
    //   the run's first unknown = first + first_by_below s + first_by_next x
    Block gain{}, spike{}, first_by_next{}, first_by_below{};
    Unknowns offset{}, first{};
    Effect effect{}, on_first{};
    const bool not_lowest = Marks::template has_run_below<Clear>(cursor, System::slots, runs, run);
    for_rows<Goal, count>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const Row row = System::template row<Clear>(cursor, run * count + index, index > 0 || not_lowest);
      const Effect disturbance = Goal::disturbance(cursor, row, run * count + index);
      const Block taken = index == 0 ? Block{} : row.below * gain;
      const Block link = index == 0 ? row.below : -(row.below * spike);
      const Unknowns rest = index == 0 ? row.right : row.right - row.below * offset;
      if (index == count - 1) {
        Runs::keep(cursor, OfRun::below, run, runs, link);
        Runs::keep(cursor, OfRun::here, run, runs, row.here - taken);
        Runs::keep(cursor, OfRun::above, run, runs, row.above);
        if constexpr (Goal::solves) Runs::keep(cursor, OfRun::right, run, runs, rest);
        if constexpr (Goal::disturbs)
          Disturbed::keep_for_separator(cursor, run, runs, row.below, effect, disturbance);
        return;
      }
      const Inverse inverse(row.here - taken);
      gain = inverse * row.above;
      spike = inverse * link;
      offset = inverse * rest;
      if (index == 0) {
        on_first = effect = magnitudes(inverse) * disturbance;
        first = offset;
        first_by_below = -spike;
        first_by_next = -gain;
      } else {
        effect = Disturbed::on_row(inverse, row.below, effect, disturbance);
        on_first = Disturbed::carried(first_by_next, effect, on_first);
        first = first + first_by_next * offset;
        first_by_below = first_by_below - first_by_next * spike;
        first_by_next = -(first_by_next * gain);
      }
    });
    if constexpr (Goal::solves) Runs::keep(cursor, OfRun::constant, run, runs, first);
    if constexpr (Goal::disturbs) Disturbed::template keep_first_effect<Goal>(cursor, run, runs, on_first);
    Runs::keep(cursor, OfRun::by_below, run, runs, first_by_below);
    Runs::keep(cursor, OfRun::by_own, run, runs, first_by_next);
  }

  /// Takes the next run's first unknown out of a separator's row.
  template <class Goal, class C>
  FUSE_HD static void join(C cursor, int run, int runs) {
    const Block link = Runs::block(cursor, OfRun::above, run, runs);
    Runs::keep(cursor, OfRun::here, run, runs,
               Runs::block(cursor, OfRun::here, run, runs) +
                   link * Runs::block(cursor, OfRun::by_below, run + 1, runs));
    Runs::keep(cursor, OfRun::above, run, runs, link * Runs::block(cursor, OfRun::by_own, run + 1, runs));
    if constexpr (Goal::solves) {
      Runs::keep(cursor, OfRun::right, run, runs,
                 Runs::unknowns(cursor, OfRun::right, run, runs) -
                     link * Runs::unknowns(cursor, OfRun::constant, run + 1, runs));
    }
    if constexpr (Goal::disturbs) {
      Runs::keep(cursor, OfRun::disturbed, run, runs,
                 Disturbed::carried(-link, Disturbed::template first_effect<Goal>(cursor, run + 1, runs),
                                    Runs::effect(cursor, OfRun::disturbed, run, runs)));
    }
  }

  /// Solves the joined system. The sweep up leaves separator j as right[j] - above[j] s[j+1], and the sweep
  /// down evaluates that.
  template <class Goal, class C>
  FUSE_HD static void solve_separators(C cursor, int runs) {
    Block gain{};
    Unknowns x{};
    Effect effect{};
    FUSE_DETAIL_KEEP_LOOP
    for (int run = 0; run < runs; ++run) {
      const Block link = Runs::block(cursor, OfRun::below, run, runs);
      const Inverse inverse = invert_pivot<Goal>(Runs::block(cursor, OfRun::here, run, runs), link * gain);
      gain = inverse * Runs::block(cursor, OfRun::above, run, runs);
      Runs::keep(cursor, OfRun::above, run, runs, gain);
      if constexpr (Goal::solves) {
        x = inverse * (Runs::unknowns(cursor, OfRun::right, run, runs) - link * x);
        Runs::keep(cursor, OfRun::right, run, runs, x);
      }
      if constexpr (Goal::disturbs) {
        effect = Disturbed::on_separator(cursor, run, runs, inverse, link, effect);
        Runs::keep(cursor, OfRun::disturbed, run, runs, effect);
      }
    }
    FUSE_DETAIL_KEEP_LOOP
    for (int run = runs - 1; run-- > 0;) {
      gain = Runs::block(cursor, OfRun::above, run, runs);
      if constexpr (Goal::solves) {
        x = Runs::unknowns(cursor, OfRun::right, run, runs) - gain * x;
        Runs::keep(cursor, OfRun::right, run, runs, x);
      }
      if constexpr (Goal::disturbs) {
        effect = Disturbed::carried(-gain, effect, Runs::effect(cursor, OfRun::disturbed, run, runs));
        Runs::keep(cursor, OfRun::disturbed, run, runs, effect);
      }
    }
  }

  /// Solves one run between its two known separators, by a sweep up and a sweep down. It reads the rows
  /// again, since nothing of them was kept.
  template <class Goal, bool Clear, class C>
  FUSE_HD static void substitute(C cursor, int run, int runs) {
    constexpr int count = run_length<decltype(cursor.frame)>;
    const bool not_lowest = Marks::template has_run_below<Clear>(cursor, Runs::work_slot,
                                                                 Runs::start_of(OfRun::by_own, runs), run);
    Block gains[count - 1], gain{};
    Unknowns offsets[count - 1], x{};
    Effect effects[count - 1], effect{};
    if constexpr (Goal::solves)
      x = Runs::template kept_below<Unknowns>(cursor, OfRun::right, run, runs, not_lowest);
    if constexpr (Goal::disturbs)
      effect = Runs::template kept_below<Effect>(cursor, OfRun::disturbed, run, runs, not_lowest);
    for_rows<Goal, count - 1>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const Row row = System::template row<Clear>(cursor, run * count + index, index > 0 || not_lowest);
      const Inverse inverse = invert_pivot<Goal>(row.here, index == 0 ? Block{} : row.below * gain);
      gains[index] = gain = inverse * row.above;
      if constexpr (Goal::solves) offsets[index] = x = inverse * (row.right - row.below * x);
      if constexpr (Goal::disturbs) {
        effects[index] = effect = Disturbed::on_row(inverse, row.below, effect,
                                                    Goal::disturbance(cursor, row, run * count + index));
      }
    });
    if constexpr (Goal::solves) x = Runs::unknowns(cursor, OfRun::right, run, runs);
    if constexpr (Goal::disturbs) effect = Runs::effect(cursor, OfRun::disturbed, run, runs);
    // A NaN passes from each row to the one below, and so does not get lost in taking the highest grade.
    Real highest = 0;
    if constexpr (Clear) {
      // Only a vector loop has clear runs. g++ gives up the last vector of a loop that reads only seven rows
      // in eight, so this reads the separator's row too.
      const Row row = System::template row<Clear>(cursor, run * count + count - 1, true);
      highest = 0 * (row.below[0] + row.here[0] + row.above[0] + row.taken_off[0]);
      unrolled<System::sides>([&](int side) FUSE_DETAIL_FORCE_INLINE { highest *= row.right[side]; });
    }
    for_rows<Goal, count>([&](int step) FUSE_DETAIL_FORCE_INLINE {
      const int index = count - 1 - step;
      if constexpr (Goal::solves) {
        if (step > 0) x = offsets[index] - gains[index] * x;
        System::template write<Clear>(cursor, run * count + index, x);
      }
      if constexpr (Goal::disturbs) {
        if (step > 0) effect = Disturbed::carried(-gains[index], effect, effects[index]);
        highest = fuse::max(Goal::grade(cursor, run * count + index, effect), highest);
      }
    });
    if constexpr (Goal::disturbs) {
      if constexpr (Goal::solves) {
        unrolled<System::sides>([&](int side) FUSE_DETAIL_FORCE_INLINE {
          highest = fuse::where(is_finite(x[side]), highest, Real(NAN));
        });
      }
      Runs::keep(cursor, OfRun::grade, run, runs, SmallMatrix<Real, 1>{{highest}});
    }
  }

  /// Calls `body` for each row of a run. The calls are written out only if the goal is vectorised: for blocks
  /// that code would be long, and the registers too few.
  template <class Goal, int Count, class Body>
  FUSE_HD static void for_rows(const Body& body) {
    if constexpr (Goal::vectorised) {
      unrolled<Count>(body);
    } else {
      FUSE_DETAIL_KEEP_LOOP
      for (int index = 0; index < Count; ++index) body(index);
    }
  }
};

}  // namespace fuse::detail
