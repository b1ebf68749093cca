// The stage that solves a block-tridiagonal system, and judges the solution.
//
// If x has the residual r, its error is at most |inverse of A| (|r| + rounding * (|A| |x| + |b|)), where bars
// take the magnitude of each entry. A second pass through the elimination evaluates that bound, with less
// weight on what is unavoidable. It is large if a small pivot has spoilt x, if x is huge beside A and b, and
// also if A is singular and b happens to fit it.
//
// For a scalar system, the first pass also finds |inverse of A| |A| 1, which is the same bound for any x of
// size 1 and includes what the elimination itself can lose. Nearly all columns need no more than that.
#pragma once

#include <fuse/kernel/linear/partition_method.hpp>
#include <fuse/kernel/linear/solve_accuracy.hpp>

namespace fuse::detail {

/// Its outputs are the variables, a work array, and whether there is nothing to report.
template <class System>
struct SolveStage : StageOver<System, System::variables + System::size * System::size + 1> {
  using Method = PartitionMethod<System>;
  using Real = typename System::Real;
  using Unknowns = typename System::Unknowns;
  using Row = typename System::Row;
  static constexpr int width = System::width;
  /// Two passes over an eighth of the rows, and the separators. Blocks always take the second pass.
  static constexpr int cost =
      (System::size == 1 ? 1 : 2) * (2 * System::cost + 100 * System::size * System::size) / 8;
  static constexpr bool serial = true;
  static constexpr int serial_lanes = 8;
  using Work = typename Method::Work;
  using Soundness = Read<bool, Place::surface, 0, 0, false, width>;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    using C = Cursor<Frame, false>;
    const int runs = Method::count_runs(frame);
    frame.template serially<width>([&](int point)
                                       FUSE_DETAIL_FORCE_INLINE { set_sound(C{frame, point}, true); });
    Method::template run<Solving>(frame, runs);
    if constexpr (Solving::disturbs) {
      // A lane reads only the grades that it has written itself.
      bool in_doubt = false;
      frame.template for_levels<typename Method::EachRun>(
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

  /// Of these grades, the highest in a column decides.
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

  /// For each variable, as `open_judgement` has left it.
  template <class C>
  FUSE_HD static Sizes allowed_errors(C cursor) {
    return Method::template kept<Sizes>(cursor, Method::right, 0, Method::count_runs(cursor.frame));
  }

  /// The factor covers the rounding errors of the elimination beside those of the matrix.
  template <class C>
  FUSE_HD static bool is_well_conditioned(C cursor, int run, int runs) {
    return Method::template kept<Real>(cursor, Method::grade, run, runs) <=
           solve_tolerance<Real> / (2 * rounding<Real>);
  }

  /// The rounding errors made in forming a Schur complement are a loss. But that of a stiff wave is a second
  /// difference, whose condition grows as the square of the levels, and so much is not held against it.
  template <class C>
  FUSE_HD static Real complement_weight(C cursor) {
    const auto levels = static_cast<Real>(cursor.template last<System::longest>() + 1 - cursor.first());
    const Real weight = solve_tolerance<Real> / (4 * rounding<Real>) / (levels * levels);
    return fuse::where(weight < 1, weight + unavoidable_weight<Real>, 1);
  }

  struct Solving {
    static constexpr bool solves = true;
    static constexpr bool disturbs = size == 1;
    static constexpr bool quick = size == 1;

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

  struct Judging {
    static constexpr bool solves = false;
    static constexpr bool disturbs = true;
    static constexpr bool quick = false;

    template <class C>
    FUSE_HD static bool wanted(C cursor) {
      return !Solving::disturbs || !is_sound(cursor);
    }

    /// The residual, and one rounding error in each term of the equation.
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
        // A spoilt elimination may make little of its own residual, so that is also judged without it.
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

  /// How much one unknown of a block, and those like it in the blocks on either side, count in an equation.
  FUSE_HD static Real weight(const Row& row, int equation, int unknown) {
    return fuse::abs(row.below(equation, unknown)) + fuse::abs(row.here(equation, unknown)) +
           fuse::abs(row.above(equation, unknown));
  }

  /// The residual that errors of the allowed size could leave in an equation. Of a wide band only the
  /// diagonal counts: if that dominates, or the matrix is definite, a residual moves its own unknown about so
  /// far.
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

  /// For a row in which some error is more than its variable allows. A variable that is zero but for rounding
  /// has no size to go by, so the error passes if it is lost among the other variables in every equation.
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

  /// Unless the first pass has cleared the column, works out the error that each variable is allowed.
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
    Method::keep(cursor, Method::right, 0, runs, Sizes::from([&](int variable) FUSE_DETAIL_FORCE_INLINE {
                   return solve_tolerance<Real> * sizes[variable] + negligible_error<Real>;
                 }));
  }

  /// A column that fails gets NaN throughout, and no numbers that look right.
  template <class C>
  FUSE_HD static void close_judgement(C cursor, int runs) {
    if (is_sound(cursor)) return;
    Real verdict = accurate;
    FUSE_DETAIL_KEEP_LOOP
    for (int run = 0; run < runs; ++run)
      verdict = fuse::max(verdict, Method::template kept<Real>(cursor, Method::grade, run, runs));
    set_sound(cursor, verdict == Real(accurate) || verdict == Real(right_side_not_finite));
    if (verdict == Real(accurate)) return;
    FUSE_DETAIL_KEEP_LOOP
    for (int block = 0; block < count_blocks(cursor, runs); ++block)
      System::template write<false>(cursor, System::slots, block,
                                    Unknowns::from([](int /*index*/) { return Real(NAN); }));
  }

  /// The last of them may lie past the column.
  template <class C>
  FUSE_HD static int count_blocks(C cursor, int runs) {
    return runs * Method::template length<std::remove_cvref_t<decltype(cursor.frame)>>;
  }
};

}  // namespace fuse::detail
