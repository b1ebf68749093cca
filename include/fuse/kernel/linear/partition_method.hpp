// Eliminates a block-tridiagonal system by the partition method.
//
// The column is cut into runs of a fixed number of block rows, whose last rows separate them. First each run
// eliminates its other rows, which leaves a short system in the separators alone. One thread solves that.
// Then each run solves for its other rows, with the separators known. Runs take a lane each on a GPU, and an
// element of a vector on a CPU. The cuts depend on the number of rows alone.
//
// The same steps also find the *effect* of a *disturbance*: how far the solution can move if each equation is
// off by at most a given amount. For that they add magnitudes wherever the solution adds signed terms.
#pragma once

#include <type_traits>

#include <fuse/kernel/linear/banded_system.hpp>
#include <fuse/kernel/linear/run_marks.hpp>

namespace fuse::detail {

/// The slots that follow the system's hold the variables, and then a work array. A `Pass` says what is
/// wanted:
///
///   solves, disturbs                  whether to find the solution, and the effect of a disturbance
///   quick                             whether its code is worth writing out and vectorising
///   wanted(cursor)                    whether this column takes part
///   disturbance(cursor, row, block)   not negative
///   grade(cursor, block, effect)      a number, of which each run keeps the highest
template <class System>
struct PartitionMethod {
  using Real = typename System::Real;
  using Block = SmallMatrix<Real, System::size>;
  using Inverse = SmallInverse<Real, System::size>;
  using Unknowns = typename System::Unknowns;
  using Row = typename System::Row;
  static constexpr int width = System::width;
  using Work = Read<Block, System::longest, 0, 0, false, width>;

  /// What is kept of each run: its separator's row, and its first unknown as first = constant + by_below *
  /// the separator below + by_own * its own. The separators' solution and its effect then take the places of
  /// `right` and `disturbed`, and the run's grade that of `below`. A pass that does not solve leaves `right`
  /// alone.
  enum Kept : int { below, here, above, right, disturbed, constant, by_below, by_own, grade = below };

  /// A CPU's vectors load a stride of 8 well, and a GPU's banks need an odd one.
  template <class Frame>
  static constexpr int length = Frame::points_in_turn ? 8 : 9;

  /// For a loop that takes each run once, as it would for a user's function, in one copy of its code.
  struct EachRun : Pointwise<> {
    using Value = double;
    static constexpr int width = System::width;
    static constexpr bool calls_user = true;
  };

  template <class Frame>
  FUSE_HD static int count_runs(const Frame& frame) {
    constexpr int rows_in_run = length<Frame> * System::levels;
    return (frame.template end<System::longest>() - frame.first() + rows_in_run - 1) / rows_in_run;
  }

  /// It ends without a barrier.
  template <class Pass, class Frame>
  FUSE_HD static void run(const Frame& frame, int runs) {
    using C = Cursor<Frame, false>;
    using Runs = std::conditional_t<Pass::quick, RunsInVectors, EachRun>;
    // Each time in a place that the next loop over runs does not write.
    Marks::template write<Pass::quick>(frame, System::slots, runs, runs);
    frame.template for_levels<Runs>(0, runs, [&](auto clear, int run, int point) FUSE_DETAIL_FORCE_INLINE {
      if (Pass::wanted(C{frame, point}))
        eliminate<Pass, Pass::quick&& decltype(clear)::value>(C{frame, point}, run, runs);
    });
    frame.barrier();
    frame.template for_levels<Joins>(0, runs - 1,
                                     [&](auto /*clear*/, int run, int point) FUSE_DETAIL_FORCE_INLINE {
                                       if (Pass::wanted(C{frame, point}))
                                         join<Pass>(C{frame, point}, run, runs);
                                     });
    frame.barrier();
    Marks::template write<Pass::quick>(frame, work_slot, by_own * runs, runs);
    frame.template serially<width>([&](int point) {
      if (Pass::wanted(C{frame, point})) solve_separators<Pass>(C{frame, point}, runs);
    });
    frame.barrier();
    frame.template for_levels<Runs>(0, runs, [&](auto clear, int run, int point) FUSE_DETAIL_FORCE_INLINE {
      if (Pass::wanted(C{frame, point}))
        substitute<Pass, Pass::quick&& decltype(clear)::value>(C{frame, point}, run, runs);
    });
  }

  template <int Rows, int Columns, class C>
  FUSE_HD static void keep(C cursor, Kept what, int run, int runs,
                           const SmallMatrix<Real, Rows, Columns>& value) {
    write_value<width>(cursor, work_slot, what * runs + run, value);
  }

  template <class V = Block, class C>
  FUSE_HD static V kept(C cursor, Kept what, int run, int runs) {
    cursor.slot = work_slot;
    return Work::template Holding<V>::at(cursor, what * runs + run);
  }

 private:
  static constexpr int work_slot = System::slots + System::variables;
  using Marks = RunMarks<Real, width>;

  /// The last run may reach past the column.
  struct RunsInVectors : EachRun {
    static constexpr bool calls_user = false;
    static constexpr int margin_top = 1;
  };

  /// Too few for a vector loop to pay.
  struct Joins : EachRun {
    static constexpr int margin_top = 1 << 24;
  };

  /// The effect on a run's first unknown waits for the join in the place of `constant`. If that is taken, it
  /// borrows a place from the solution, which is written later.
  template <class Pass, class C>
  FUSE_HD static void keep_first_effect(C cursor, int run, int runs, const Unknowns& effect) {
    if constexpr (Pass::solves) {
      System::template write<true>(cursor, System::slots, run, effect);
    } else {
      keep(cursor, constant, run, runs, effect);
    }
  }

  template <class Pass, class C>
  FUSE_HD static Unknowns first_effect(C cursor, int run, int runs) {
    if constexpr (Pass::solves) {
      static_assert(System::size == 1);
      return System::written(cursor, System::slots, run);
    } else {
      return kept<Unknowns>(cursor, constant, run, runs);
    }
  }

  /// `factor * effect + more`, in which the two terms do not cancel. For scalars this gives a true bound. The
  /// magnitudes of blocks would grow from level to level where their products do not, so blocks keep their
  /// signs, and give an estimate.
  template <class Factor>
  FUSE_HD static Unknowns carried(const Factor& factor, const Unknowns& effect, const Unknowns& more) {
    if constexpr (System::size == 1) {
      return magnitudes(factor) * effect + more;
    } else {
      return reinforced(factor * effect, more);
    }
  }

  /// Moves each entry of `effect` away from zero by that of `more`, whose sign counts where it has none.
  FUSE_HD static Unknowns reinforced(const Unknowns& effect, const Unknowns& more) {
    return Unknowns::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const Real lead = effect[index] == 0 ? more[index] : effect[index];
      return effect[index] + (lead < 0 ? -fuse::abs(more[index]) : fuse::abs(more[index]));
    });
  }

  /// What is kept as `disturbed` for a block's separator: what the runs pass on to it, and then its own
  /// disturbance. The first has signs that matter, but with them it may happen to miss a small pivot.
  using PassedAndOwn = SmallMatrix<Real, 2, System::size>;

  template <class C>
  FUSE_HD static void keep_disturbed(C cursor, int run, int runs, const Block& link, const Unknowns& effect,
                                     const Unknowns& own) {
    if constexpr (System::size == 1) {
      keep(cursor, disturbed, run, runs, carried(link, effect, own));
    } else {
      const Unknowns passed = -(link * effect);
      keep(cursor, disturbed, run, runs, PassedAndOwn::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
             return (index < System::size ? passed : own)[index % System::size];
           }));
    }
  }

  template <class C>
  FUSE_HD static Unknowns effect_on_separator(C cursor, int run, int runs, const Inverse& inverse,
                                              const Block& link, const Unknowns& effect) {
    const auto passed = kept<Unknowns>(cursor, disturbed, run, runs);
    if constexpr (System::size == 1) {
      return effect_on_row(inverse, link, effect, passed);
    } else {
      const auto both = kept<PassedAndOwn>(cursor, disturbed, run, runs);
      const auto own = Unknowns::from([&](int index) FUSE_DETAIL_FORCE_INLINE { return both(1, index); });
      return reinforced(carried(inverse, -(link * effect), inverse * passed), magnitudes(inverse) * own);
    }
  }

  /// The effect on a row's unknown of its own disturbance and of the effect below it.
  FUSE_HD static Unknowns effect_on_row(const Inverse& inverse, const Block& link, const Unknowns& effect,
                                        const Unknowns& disturbance) {
    if constexpr (System::size == 1) {
      return magnitudes(inverse) * carried(link, effect, disturbance);
    } else {
      return carried(inverse, -(link * effect), magnitudes(inverse) * disturbance);
    }
  }

  /// The inverse of `diagonal - taken`. If only rounding errors are left of that, the true inverse may be of
  /// any size, and so may an effect. A pass that is after effects alone then gets NaN.
  template <class Pass>
  FUSE_HD static Inverse invert_pivot(const Block& diagonal, const Block& taken) {
    Inverse inverse(diagonal - taken);
    if constexpr (!Pass::solves) {
      const Block ratios = magnitudes(inverse) * (magnitudes(diagonal) + magnitudes(taken));
      unrolled<System::size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
        if (!(8 * rounding<Real> * ratios(index, index) < 1)) inverse.factors[0] = NAN;
      });
    }
    return inverse;
  }

  template <class Pass, bool Clear, class C>
  FUSE_HD static void eliminate(C cursor, int run, int runs) {
    constexpr int count = length<std::remove_cvref_t<decltype(cursor.frame)>>;
    // The latest unknown is offset - spike * the separator below - gain * the next unknown.
    Block gain{}, spike{}, first_by_next{}, first_by_below{};
    Unknowns offset{}, first{}, effect{}, on_first{};
    const bool not_lowest = Marks::template has_run_below<Clear>(cursor, System::slots, runs, run);
    for_rows<Pass, count>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const Row row = System::template row<Clear>(cursor, run * count + index, index > 0 || not_lowest);
      const Unknowns disturbance = Pass::disturbance(cursor, row, run * count + index);
      const Block taken = index == 0 ? Block{} : row.below * gain;
      const Block link = index == 0 ? row.below : -(row.below * spike);
      const Unknowns rest = index == 0 ? row.right : row.right - row.below * offset;
      if (index == count - 1) {
        keep(cursor, below, run, runs, link);
        keep(cursor, here, run, runs, row.here - taken);
        keep(cursor, above, run, runs, row.above);
        if constexpr (Pass::solves) keep(cursor, right, run, runs, rest);
        if constexpr (Pass::disturbs) keep_disturbed(cursor, run, runs, row.below, effect, disturbance);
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
        effect = effect_on_row(inverse, row.below, effect, disturbance);
        on_first = carried(first_by_next, effect, on_first);
        first = first + first_by_next * offset;
        first_by_below = first_by_below - first_by_next * spike;
        first_by_next = -(first_by_next * gain);
      }
    });
    if constexpr (Pass::solves) keep(cursor, constant, run, runs, first);
    if constexpr (Pass::disturbs) keep_first_effect<Pass>(cursor, run, runs, on_first);
    keep(cursor, by_below, run, runs, first_by_below);
    keep(cursor, by_own, run, runs, first_by_next);
  }

  /// Takes the next run's first unknown out of a separator's row.
  template <class Pass, class C>
  FUSE_HD static void join(C cursor, int run, int runs) {
    const Block link = kept(cursor, above, run, runs);
    keep(cursor, here, run, runs,
         kept(cursor, here, run, runs) + link * kept(cursor, by_below, run + 1, runs));
    keep(cursor, above, run, runs, link * kept(cursor, by_own, run + 1, runs));
    if constexpr (Pass::solves) {
      keep(cursor, right, run, runs,
           kept<Unknowns>(cursor, right, run, runs) - link * kept<Unknowns>(cursor, constant, run + 1, runs));
    }
    if constexpr (Pass::disturbs) {
      keep(cursor, disturbed, run, runs,
           carried(-link, first_effect<Pass>(cursor, run + 1, runs),
                   kept<Unknowns>(cursor, disturbed, run, runs)));
    }
  }

  template <class Pass, class C>
  FUSE_HD static void solve_separators(C cursor, int runs) {
    Block gain{};
    Unknowns x{}, effect{};
    FUSE_DETAIL_KEEP_LOOP
    for (int run = 0; run < runs; ++run) {
      const Block link = kept(cursor, below, run, runs);
      const Inverse inverse = invert_pivot<Pass>(kept(cursor, here, run, runs), link * gain);
      gain = inverse * kept(cursor, above, run, runs);
      keep(cursor, above, run, runs, gain);
      if constexpr (Pass::solves) {
        x = inverse * (kept<Unknowns>(cursor, right, run, runs) - link * x);
        keep(cursor, right, run, runs, x);
      }
      if constexpr (Pass::disturbs) {
        effect = effect_on_separator(cursor, run, runs, inverse, link, effect);
        keep(cursor, disturbed, run, runs, effect);
      }
    }
    FUSE_DETAIL_KEEP_LOOP
    for (int run = runs - 1; run-- > 0;) {
      gain = kept(cursor, above, run, runs);
      if constexpr (Pass::solves) {
        x = kept<Unknowns>(cursor, right, run, runs) - gain * x;
        keep(cursor, right, run, runs, x);
      }
      if constexpr (Pass::disturbs) {
        effect = carried(-gain, effect, kept<Unknowns>(cursor, disturbed, run, runs));
        keep(cursor, disturbed, run, runs, effect);
      }
    }
  }

  /// Zero for the first run, which reads another kept value and drops it.
  template <class C>
  FUSE_HD static Unknowns kept_below(C cursor, Kept what, int run, int runs, bool not_lowest) {
    const auto value = kept<Unknowns>(cursor, what, run - 1, runs);
    return Unknowns::from([&](int index)
                              FUSE_DETAIL_FORCE_INLINE { return fuse::where(not_lowest, value[index], 0); });
  }

  template <class Pass, bool Clear, class C>
  FUSE_HD static void substitute(C cursor, int run, int runs) {
    constexpr int count = length<std::remove_cvref_t<decltype(cursor.frame)>>;
    const bool not_lowest = Marks::template has_run_below<Clear>(cursor, work_slot, by_own * runs, run);
    Block gains[count - 1], gain{};
    Unknowns offsets[count - 1], effects[count - 1], x{}, effect{};
    if constexpr (Pass::solves) x = kept_below(cursor, right, run, runs, not_lowest);
    if constexpr (Pass::disturbs) effect = kept_below(cursor, disturbed, run, runs, not_lowest);
    for_rows<Pass, count - 1>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const Row row = System::template row<Clear>(cursor, run * count + index, index > 0 || not_lowest);
      const Inverse inverse = invert_pivot<Pass>(row.here, index == 0 ? Block{} : row.below * gain);
      gains[index] = gain = inverse * row.above;
      if constexpr (Pass::solves) offsets[index] = x = inverse * (row.right - row.below * x);
      if constexpr (Pass::disturbs) {
        effects[index] = effect =
            effect_on_row(inverse, row.below, effect, Pass::disturbance(cursor, row, run * count + index));
      }
    });
    if constexpr (Pass::solves) x = kept<Unknowns>(cursor, right, run, runs);
    if constexpr (Pass::disturbs) effect = kept<Unknowns>(cursor, disturbed, run, runs);
    // A NaN passes from each row to the one below, and so does not get lost in taking the highest grade.
    Real highest = 0;
    if constexpr (Clear) {
      // g++ gives up the last vector of a loop that reads only seven rows in eight, so read the eighth too.
      const Row row = System::template row<Clear>(cursor, run * count + count - 1, true);
      highest = 0 * (row.below[0] + row.here[0] + row.above[0] + row.right[0] + row.taken_off[0]);
    }
    for_rows<Pass, count>([&](int step) FUSE_DETAIL_FORCE_INLINE {
      const int index = count - 1 - step;
      if constexpr (Pass::solves) {
        if (step > 0) x = offsets[index] - gains[index] * x;
        System::template write<Clear>(cursor, System::slots, run * count + index, x);
      }
      if constexpr (Pass::disturbs) {
        if (step > 0) effect = carried(-gains[index], effect, effects[index]);
        highest = fuse::max(Pass::grade(cursor, run * count + index, effect), highest);
      }
    });
    if constexpr (Pass::disturbs) {
      if constexpr (Pass::solves) highest = fuse::where(is_finite(x[0]), highest, Real(NAN));
      keep(cursor, grade, run, runs, SmallMatrix<Real, 1>{{highest}});
    }
  }

  /// For blocks, code that is written out would be long, and the registers too few.
  template <class Pass, int Count, class Body>
  FUSE_HD static void for_rows(const Body& body) {
    if constexpr (Pass::quick) {
      unrolled<Count>(body);
    } else {
      FUSE_DETAIL_KEEP_LOOP
      for (int index = 0; index < Count; ++index) body(index);
    }
  }
};

}  // namespace fuse::detail
