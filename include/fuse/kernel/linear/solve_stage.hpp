// The stage that solves a block-tridiagonal system A x = b, and judges the solution.
//
// If x has the residual r, its error is at most |inverse of A| (|r| + rounding * (|A| |x| + |b|)), where bars
// take the magnitude of each entry. A second elimination evaluates that bound, as the effect of a disturbance
// (disturbance.hpp), with less weight on what is unavoidable (solve_accuracy.hpp). The bound is large if a
// small pivot has spoilt x, if x is huge beside A and b, and also if A is singular and b happens to fit it.
//
// For a scalar system, the first elimination also finds |inverse of A| |A| 1, where 1 is a vector of ones.
// That is the same bound for any x of size 1, and includes what the elimination itself can lose. It clears
// nearly all columns, which then skip the second elimination.
#pragma once

#include <cmath>

#include <fuse/kernel/linear/partition_method.hpp>
#include <fuse/kernel/linear/runs.hpp>
#include <fuse/kernel/linear/solve_accuracy.hpp>

namespace fuse::detail {

/// The stage's outputs are the variables, a work array, and a flag that is true if the column is *sound*, so
/// that there is nothing to report.
template <class System>
struct SolveStage : StageOver<System, System::variables + System::size * System::size + 1> {
  using Method = PartitionMethod<System>;
  using Runs = RunsOf<System>;
  using Real = typename System::Real;
  using Unknowns = typename System::Unknowns;
  using Row = typename System::Row;
  static constexpr int width = System::width;
  /// An elimination reads the rows twice, with about eight lanes, and then solves for the separators. A
  /// system of blocks always takes the second elimination too.
  static constexpr int cost =
      (System::size == 1 ? 1 : 2) * (2 * System::cost + 100 * System::size * System::size) / 8;
  static constexpr bool serial = true;
  /// A column of about 64 levels has this many runs. The count only guides a back end's choice of lanes, and
  /// changes no result.
  static constexpr int serial_lanes = 8;
  using Work = typename Runs::Work;
  using Soundness = Read<bool, Place::surface, 0, 0, false, width>;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    using C = Cursor<Frame, false>;
    const int runs = Runs::count(frame);
    frame.template serially<width>([&](int point)
                                       FUSE_DETAIL_FORCE_INLINE { set_sound(C{frame, point}, true); });
    Method::template run<Solving>(frame, runs);
    if constexpr (Solving::disturbs) {
      // A lane reads only the grades that it has written itself.
      bool in_doubt = false;
      frame.template for_levels<typename Runs::EachOnce>(
          0, runs, [&](auto /*clear*/, int run, int point) FUSE_DETAIL_FORCE_INLINE {
            in_doubt |= !is_well_conditioned(C{frame, point}, run, runs);
          });
      if (!frame.for_any(in_doubt)) return;
    }
    frame.barrier();
    frame.template serially<width>([&](int point) { open_judgement(C{frame, point}, runs); });
    frame.barrier();
    Method::template run<Judging>(frame, runs);
    frame.barrier();
    frame.template serially<width>([&](int point) { close_judgement(C{frame, point}, runs); });
  }

 private:
  static constexpr int size = System::size;
  static constexpr int variables = System::variables;
  using Sizes = SmallMatrix<Real, variables, 1>;

  /// The grades of the second elimination. The highest in a column decides.
  enum Verdict : int { accurate, inaccurate, right_side_not_finite, matrix_not_finite };

  template <class C>
  FUSE_HD static void set_sound(C cursor, bool sound) {
    write_value<width>(cursor, SolveStage::slots - 1, 0, sound);
  }

  template <class C>
  FUSE_HD static bool is_sound(C cursor) {
    cursor.slot = SolveStage::slots - 1;
    return Soundness::at(cursor, 0);
  }

  /// The error that each variable is allowed, as `open_judgement` has stored it.
  template <class C>
  FUSE_HD static Sizes allowed_errors(C cursor) {
    return Runs::template kept<Sizes>(cursor, OfRun::right, 0, Runs::count(cursor.frame));
  }

  /// Whether the first elimination has cleared a run. The factor of 2 covers the rounding errors of the
  /// elimination as well as those of the matrix.
  template <class C>
  FUSE_HD static bool is_well_conditioned(C cursor, int run, int runs) {
    return Runs::template kept<Real>(cursor, OfRun::grade, run, runs) <=
           solve_tolerance<Real> / (2 * rounding<Real>);
  }

  /// The weight of the rounding errors that were made in forming a Schur complement. They are a loss, of
  /// weight 1. But the complement for a stiff wave is a second difference, whose condition grows as the
  /// square of the number of levels. That much is not held against it.
  template <class C>
  FUSE_HD static Real complement_weight(C cursor) {
    const auto levels = static_cast<Real>(cursor.template last<System::longest>() + 1 - cursor.first());
    const Real weight = solve_tolerance<Real> / (4 * rounding<Real>) / (levels * levels);
    return fuse::where(weight < 1, weight + unavoidable_weight<Real>, 1);
  }

  /// The goal of the first elimination. For a scalar system, the disturbance is |A| 1, and the grade is its
  /// effect.
  struct Solving {
    static constexpr bool solves = true;
    static constexpr bool disturbs = size == 1;
    static constexpr bool vectorised = size == 1;

    template <class C>
    FUSE_HD static bool wanted(C /*cursor*/) {
      return true;
    }

    template <class C>
    FUSE_HD static Unknowns disturbance([[maybe_unused]] C cursor, const Row& row, int /*block*/) {
      const Real beside = fuse::abs(row.below[0]) + fuse::abs(row.above[0]), middle = fuse::abs(row.here[0]);
      const Real sum = beside + middle;
      if constexpr (System::is_complement) {
        return {{complement_weight(cursor) * (sum + row.taken_off[0])}};
      } else {
        // A row whose diagonal dominates it makes no pivot small.
        return {{(beside <= middle ? unavoidable_weight<Real> : Real(1)) * sum}};
      }
    }

    template <class C>
    FUSE_HD static Real grade(C /*cursor*/, int /*block*/, const Unknowns& effect) {
      return effect[0];
    }
  };

  /// The goal of the second elimination, which bounds the error of the stored solution.
  struct Judging {
    static constexpr bool solves = false;
    static constexpr bool disturbs = true;
    static constexpr bool vectorised = false;

    template <class C>
    FUSE_HD static bool wanted(C cursor) {
      return !Solving::disturbs || !is_sound(cursor);
    }

    /// The disturbance is the residual, and one rounding error in each term of the equation. The part of the
    /// residual that a stable elimination would not leave is a loss, and counts in full.
    template <class C>
    FUSE_HD static Unknowns disturbance(C cursor, const Row& row, int block) {
      const Unknowns lower = System::written(cursor, System::slots, block - 1),
                     x = System::written(cursor, System::slots, block),
                     upper = System::written(cursor, System::slots, block + 1);
      const Unknowns residual = row.right - row.below * lower - row.here * x - row.above * upper;
      const Unknowns terms = magnitudes(row.right) + magnitudes(row.below) * magnitudes(lower) +
                             magnitudes(row.here) * magnitudes(x) + magnitudes(row.above) * magnitudes(upper);
      Real nearby = 0;
      unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
        nearby = largest(nearby, fuse::abs(lower[index]), fuse::abs(x[index]), fuse::abs(upper[index]));
      });
      const Sizes allowed = allowed_errors(cursor);
      return Unknowns::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
        Real sum = 0;
        unrolled<size>([&](int column) FUSE_DETAIL_FORCE_INLINE { sum += weight(row, index, column); });
        // Underflow, in the terms or in x, explains a residual up to this size.
        const Real underflow = (1 + sum) * negligible_error<Real>;
        const Real left = fuse::abs(residual[index]) < underflow ? 0 : fuse::abs(residual[index]);
        const Real noise = rounding<Real> * terms[index];
        Real loss = fuse::max(left - stable_roundings * noise, 0);
        // A spoilt elimination may underrate the effect of its own residual, so the residual is also judged
        // directly.
        if (loss > allowed_residual(row, index, allowed)) loss = NAN;
        if constexpr (System::is_complement) {
          // Where only rounding errors are left of a row, the true x may be far larger than this one.
          const Real anywhere = (allowed[0] - negligible_error<Real>) / singular_tolerance<Real>;
          loss += rounding<Real> * row.taken_off[index] * (complement_weight(cursor) * nearby + anywhere);
        }
        // For blocks the effect is an estimate, which needs a margin.
        return unavoidable_weight<Real> * (noise + left) + (size == 1 ? 1 : 4) * loss;
      });
    }

    template <class C>
    FUSE_HD static Real grade(C cursor, int block, const Unknowns& effect) {
      const Sizes allowed = allowed_errors(cursor);
      const Unknowns excess = Unknowns::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
        return fuse::abs(effect[index]) - allowed[index % variables];
      });
      bool within = true;
      unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE { within &= excess[index] <= 0; });
      return Real(within ? accurate : look_closer(System::template row<false>(cursor, block), excess));
    }
  };

  /// The summed magnitudes of an equation's coefficients for one unknown of its block, and for the same
  /// unknown of the blocks on either side.
  FUSE_HD static Real weight(const Row& row, int equation, int unknown) {
    return fuse::abs(row.below(equation, unknown)) + fuse::abs(row.here(equation, unknown)) +
           fuse::abs(row.above(equation, unknown));
  }

  /// The residual that errors of the allowed size could leave in an equation. In a wide band only the
  /// diagonal counts. If that dominates, or if the matrix is definite, a residual moves its own unknown by
  /// about its ratio to the diagonal.
  FUSE_HD static Real allowed_residual(const Row& row, int equation, const Sizes& allowed) {
    if constexpr (variables == 1 && size > 1) {
      return fuse::abs(row.here(equation, equation)) * allowed[0];
    } else {
      Real sum = 0;
      unrolled<size>([&](int unknown) FUSE_DETAIL_FORCE_INLINE {
        sum += weight(row, equation, unknown) * allowed[unknown % variables];
      });
      return sum;
    }
  }

  /// Grades a row in which some error exceeds what its variable allows. A variable that is zero but for
  /// rounding has no size to go by, so its error passes if it is lost among the other variables in every
  /// equation.
  FUSE_HD static Verdict look_closer(const Row& row, const Unknowns& excess) {
    bool finite_matrix = true, finite_side = true, lost = variables > 1;
    unrolled<size>([&](int equation) FUSE_DETAIL_FORCE_INLINE {
      Real sum = 0;
      unrolled<size>([&](int unknown) FUSE_DETAIL_FORCE_INLINE {
        finite_matrix &= is_finite(weight(row, equation, unknown));
        sum += weight(row, equation, unknown) * excess[unknown];
      });
      finite_side &= is_finite(row.right[equation]);
      lost &= sum < 0;
    });
    if (!finite_matrix) return matrix_not_finite;
    if (!finite_side) return right_side_not_finite;
    return lost ? accurate : inaccurate;
  }

  /// Unless the first elimination has cleared the column, marks it as unsound for now, and stores the error
  /// that each variable is allowed.
  template <class C>
  FUSE_HD static void open_judgement(C cursor, int runs) {
    if (runs == 0) return;
    if constexpr (Solving::disturbs) {
      bool cleared = true;
      FUSE_DETAIL_KEEP_LOOP
      for (int run = 0; run < runs; ++run) cleared &= is_well_conditioned(cursor, run, runs);
      if (cleared) return;
    }
    set_sound(cursor, false);
    Sizes sizes{};
    FUSE_DETAIL_KEEP_LOOP
    for (int block = 0; block < count_blocks(cursor, runs); ++block) {
      const Unknowns x = System::written(cursor, System::slots, block);
      unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
        sizes[index % variables] = fuse::max(sizes[index % variables], fuse::abs(x[index]));
      });
    }
    // A complement's right side may have cancelled to zero, and then a zero solution does not show that the
    // matrix is sound. Any other size does.
    if (System::is_complement && sizes[0] == 0) sizes[0] = 1;
    Runs::keep(cursor, OfRun::right, 0, runs, Sizes::from([&](int variable) FUSE_DETAIL_FORCE_INLINE {
                 return solve_tolerance<Real> * sizes[variable] + negligible_error<Real>;
               }));
  }

  /// Gives the column its verdict. One that fails gets NaN throughout, so that it keeps no numbers that look
  /// right.
  template <class C>
  FUSE_HD static void close_judgement(C cursor, int runs) {
    if (is_sound(cursor)) return;
    Real verdict = accurate;
    FUSE_DETAIL_KEEP_LOOP
    for (int run = 0; run < runs; ++run)
      verdict = fuse::max(verdict, Runs::template kept<Real>(cursor, OfRun::grade, run, runs));
    set_sound(cursor, verdict == Real(accurate) || verdict == Real(right_side_not_finite));
    if (verdict == Real(accurate)) return;
    FUSE_DETAIL_KEEP_LOOP
    for (int block = 0; block < count_blocks(cursor, runs); ++block)
      System::template write<false>(cursor, System::slots, block,
                                    Unknowns::from([](int /*index*/) { return Real(NAN); }));
  }

  /// How many block rows the runs hold. The last few may lie past the top of the column.
  template <class C>
  FUSE_HD static int count_blocks(C cursor, int runs) {
    return runs * run_length<decltype(cursor.frame)>;
  }
};

}  // namespace fuse::detail
