// The stage that solves a block-tridiagonal system, and judges the solution as solve_errors.hpp describes.
// All right sides share the first elimination. Where a second one is needed, each right side gets its own.
#pragma once

#include <utility>

#include <fuse/kernel/linear/batch_solve.hpp>
#include <fuse/kernel/linear/cyclic_reduction.hpp>
#include <fuse/kernel/linear/partition_method.hpp>
#include <fuse/kernel/linear/runs.hpp>
#include <fuse/kernel/linear/solve_errors.hpp>

namespace fuse::detail {

/// The stage's outputs are the solution, a work array, and the column's `Soundness`.
template <class System>
struct SolveStage : StageOver<System, SolveErrors<System>::result_slot + 1 - System::slots> {
  static constexpr int width = System::width;
  /// The partition method reads the rows twice, with about eight lanes, and then solves for the separators. A
  /// system of blocks always takes the second elimination too.
  static constexpr int cost =
      (System::size == 1 ? 1 : 2) * (2 * System::cost + 100 * System::size * System::size) / 8;
  static constexpr bool serial = true;
  /// A column of about 64 levels has this many runs. The count only guides a back end's choice of lanes, and
  /// changes no result.
  static constexpr int serial_lanes = 8;
  static constexpr bool takes_warp = System::size == 1 && width == 1;
  static constexpr bool takes_batches = width == 1;
  static constexpr int batch_work_slots = System::size * System::sides;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    if constexpr (BatchOfColumns<Frame>) {
      BatchSolve<System>::run(frame, Sides{});
    } else {
      if constexpr (SolvesInWarp<Frame, System::longest> && takes_warp) {
        if (!frame.runs() || CyclicReduction<System>::solve(frame)) return;
      }
      run_in_column(frame, Sides{});
    }
  }

 private:
  using Runs = RunsOf<System>;
  using Errors = SolveErrors<System>;
  using Real = typename System::Real;
  using Effect = typename System::Effect;
  using Sides = std::make_integer_sequence<int, System::sides>;

  template <class Frame, int... Side>
  FUSE_HD static void run_in_column(const Frame& frame, std::integer_sequence<int, Side...> /*sides*/) {
    using C = Cursor<Frame, false>;
    const int runs = Runs::count(frame);
    frame.template serially<width>([&](int point) FUSE_DETAIL_FORCE_INLINE {
      Errors::set(C{frame, point}, Solving::disturbs ? Soundness::cleared : Soundness::in_doubt);
    });
    PartitionMethod<System>::template run<Solving>(frame, runs);
    if constexpr (Solving::disturbs) {
      // A lane reads only the grades that it has written itself.
      bool in_doubt = false;
      frame.template for_levels<typename Runs::EachOnce>(
          0, runs, [&](auto /*clear*/, int run, int point) FUSE_DETAIL_FORCE_INLINE {
            in_doubt |= !Errors::is_well_conditioned(grade_of(C{frame, point}, run, runs));
          });
      if (!frame.for_any(in_doubt)) return;
    }
    frame.barrier();
    if constexpr (Solving::disturbs) {
      frame.template serially<width>([&](int point) {
        FUSE_DETAIL_KEEP_LOOP
        for (int run = 0; run < runs; ++run) {
          if (!Errors::is_well_conditioned(grade_of(C{frame, point}, run, runs)))
            Errors::set(C{frame, point}, Soundness::in_doubt);
        }
      });
    }
    (Judging<typename System::template OneSide<Side>>::judge(frame, runs), ...);
  }

  template <class C>
  FUSE_HD static Real grade_of(C cursor, int run, int runs) {
    return Runs::template kept<Real>(cursor, OfRun::grade, run, runs);
  }

  /// The goal of the first elimination. For a scalar system, the grade is the effect of the rows' sums.
  struct Solving {
    static constexpr bool solves = true;
    static constexpr bool disturbs = System::size == 1;
    static constexpr bool vectorised = System::size == 1;

    template <class C>
    FUSE_HD static bool wanted(C /*cursor*/) {
      return true;
    }

    template <class C>
    FUSE_HD static Effect disturbance(C cursor, const typename System::Row& row, int /*block*/) {
      return Errors::row_sum(cursor, row);
    }

    template <class C>
    FUSE_HD static Real grade(C /*cursor*/, int /*block*/, const Effect& effect) {
      return effect[0];
    }
  };

  /// The goal of the second elimination, which bounds the error of the stored solution for one right side.
  template <class OneSide>
  struct Judging {
    using Bounds = SolveErrors<OneSide>;
    using Sizes = typename Bounds::Sizes;
    static constexpr bool solves = false;
    static constexpr bool disturbs = true;
    static constexpr bool vectorised = false;

    template <class Frame>
    FUSE_HD static void judge(const Frame& frame, int runs) {
      using C = Cursor<Frame, false>;
      // The last few of these may lie past the top of the column.
      const int blocks = runs * run_length<Frame>;
      frame.template serially<width>([&](int point) {
        const C cursor{frame, point};
        if (runs == 0 || !wanted(cursor)) return;
        Sizes sizes{};
        FUSE_DETAIL_KEEP_LOOP
        for (int block = 0; block < blocks; ++block) sizes = Bounds::with_block(cursor, block, sizes);
        Runs::keep(cursor, OfRun::right, 0, runs, Bounds::allowed_errors(sizes));
      });
      frame.barrier();
      PartitionMethod<OneSide>::template run<Judging>(frame, runs);
      frame.barrier();
      frame.template serially<width>([&](int point) {
        const C cursor{frame, point};
        if (!wanted(cursor)) return;
        Real verdict = accurate;
        FUSE_DETAIL_KEEP_LOOP
        for (int run = 0; run < runs; ++run) verdict = fuse::max(verdict, grade_of(cursor, run, runs));
        Bounds::conclude(cursor, blocks, static_cast<int>(verdict));
      });
    }

    template <class C>
    FUSE_HD static bool wanted(C cursor) {
      return !Solving::disturbs || !Errors::is_cleared(cursor);
    }

    template <class C>
    FUSE_HD static Effect disturbance(C cursor, const typename OneSide::Row& row, int block) {
      return Bounds::disturbance(cursor, row, block, allowed(cursor));
    }

    template <class C>
    FUSE_HD static Real grade(C cursor, int block, const Effect& effect) {
      return Real(Bounds::grade(cursor, block, effect, allowed(cursor)));
    }

    /// The error that each variable is allowed, as `judge` has kept it.
    template <class C>
    FUSE_HD static Sizes allowed(C cursor) {
      return Runs::template kept<Sizes>(cursor, OfRun::right, 0, Runs::count(cursor.frame));
    }
  };
};

}  // namespace fuse::detail
