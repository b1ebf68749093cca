// Bounds the error of the solution of a block-tridiagonal system A x = b, whichever method has found it.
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

#include <fuse/kernel/linear/banded_system.hpp>
#include <fuse/kernel/linear/solve_accuracy.hpp>

namespace fuse::detail {

/// What is known of a column's solution. It is the last output of a solve, which reports `failed`.
enum class Soundness : int { failed, cleared, in_doubt };

/// The grades of the second elimination. The highest in a column decides.
enum Verdict : int { accurate, inaccurate, right_side_not_finite, matrix_not_finite };

/// The functions for the second elimination take a system with one right side.
template <class System>
struct SolveErrors {
  using Real = typename System::Real;
  using Unknowns = typename System::Unknowns;
  using Effect = typename System::Effect;
  using Row = typename System::Row;
  static constexpr int size = System::size;
  static constexpr int variables = System::variables;
  /// One number for each variable.
  using Sizes = SmallMatrix<Real, variables, 1>;

  using Result = Read<int, Place::surface, 0, 0, false, System::width>;
  static constexpr int result_slot = System::work_slot + System::Work::slots;

  template <class C>
  FUSE_HD static void set(C cursor, Soundness soundness) {
    write_value<System::width>(cursor, result_slot, 0, static_cast<int>(soundness));
  }

  template <class C>
  FUSE_HD static bool is_cleared(C cursor) {
    cursor.slot = result_slot;
    return Result::at(cursor, 0) == static_cast<int>(Soundness::cleared);
  }

  /// The disturbance for the first elimination of a scalar system, which is |A| 1.
  template <class C>
  FUSE_HD static Effect row_sum([[maybe_unused]] C cursor, const Row& row) {
    const Real beside = fuse::abs(row.below[0]) + fuse::abs(row.above[0]), middle = fuse::abs(row.here[0]);
    const Real sum = beside + middle;
    if constexpr (System::is_complement) {
      return {{complement_weight(cursor) * (sum + row.taken_off[0])}};
    } else {
      // A row whose diagonal dominates it makes no pivot small.
      return {{(beside <= middle ? unavoidable_weight<Real> : Real(1)) * sum}};
    }
  }

  /// Whether so large an effect of `row_sum` clears a column. The factor of 2 covers the rounding errors of
  /// the elimination as well as those of the matrix.
  FUSE_HD static bool is_well_conditioned(Real effect) {
    return effect <= solve_tolerance<Real> / (2 * rounding<Real>);
  }

  /// Raises the largest magnitude of each variable to those in a block of the solution.
  template <class C>
  FUSE_HD static Sizes with_block(C cursor, int block, Sizes sizes) {
    const Unknowns x = System::written(cursor, block);
    unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      sizes[index % variables] = fuse::max(sizes[index % variables], fuse::abs(x[index]));
    });
    return sizes;
  }

  /// The error that each variable is allowed, from its largest magnitude in the column.
  FUSE_HD static Sizes allowed_errors(Sizes sizes) {
    // A complement's right side may have cancelled to zero, and then a zero solution does not show that the
    // matrix is sound. Any other size does.
    if (System::is_complement && sizes[0] == 0) sizes[0] = 1;
    return Sizes::from([&](int variable) FUSE_DETAIL_FORCE_INLINE {
      return solve_tolerance<Real> * sizes[variable] + negligible_error<Real>;
    });
  }

  /// The disturbance for the second elimination is the residual, and one rounding error in each term of the
  /// equation. The part of the residual that a stable elimination would not leave is a loss, and counts in
  /// full.
  template <class C>
  FUSE_HD static Effect disturbance(C cursor, const Row& row, int block, const Sizes& allowed) {
    const Unknowns lower = System::written(cursor, block - 1), x = System::written(cursor, block),
                   upper = System::written(cursor, block + 1);
    const Unknowns residual = row.right - row.below * lower - row.here * x - row.above * upper;
    const Unknowns terms = magnitudes(row.right) + magnitudes(row.below) * magnitudes(lower) +
                           magnitudes(row.here) * magnitudes(x) + magnitudes(row.above) * magnitudes(upper);
    Real nearby = 0;
    unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      nearby = largest(nearby, fuse::abs(lower[index]), fuse::abs(x[index]), fuse::abs(upper[index]));
    });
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
      loss = fuse::where(loss > allowed_residual(row, index, allowed), Real(NAN), loss);
      if constexpr (System::is_complement) {
        // Where only rounding errors are left of a row, the true x may be far larger than this one.
        const Real anywhere = (allowed[0] - negligible_error<Real>) / singular_tolerance<Real>;
        loss += rounding<Real> * row.taken_off[index] * (complement_weight(cursor) * nearby + anywhere);
      }
      // For blocks the effect is an estimate, which needs a margin.
      return unavoidable_weight<Real> * (noise + left) + (size == 1 ? 1 : 4) * loss;
    });
  }

  /// How far an effect exceeds what its variable is allowed.
  FUSE_HD static Effect excess_of(const Effect& effect, const Sizes& allowed) {
    return Effect::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
      return fuse::abs(effect[index]) - allowed[index % variables];
    });
  }

  FUSE_HD static bool is_within(const Effect& excess) {
    bool within = true;
    unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE { within &= excess[index] <= 0; });
    return within;
  }

  template <class C>
  FUSE_HD static Verdict grade(C cursor, int block, const Effect& effect, const Sizes& allowed) {
    const Effect excess = excess_of(effect, allowed);
    return is_within(excess) ? accurate : look_closer(System::template row<false>(cursor, block), excess);
  }

  /// Acts on the highest grade of a column. One that fails gets NaN throughout, so that it keeps no numbers
  /// that look right.
  template <class C>
  FUSE_HD static void conclude(C cursor, int blocks, int verdict) {
    if (verdict == accurate) return;
    if (verdict != right_side_not_finite) set(cursor, Soundness::failed);
    FUSE_DETAIL_KEEP_LOOP
    for (int block = 0; block < blocks; ++block)
      System::template write<false>(cursor, block, Unknowns::from([](int /*index*/) { return Real(NAN); }));
  }

 private:
  /// The weight of the rounding errors that were made in forming a Schur complement. They are a loss, of
  /// weight 1. But the complement for a stiff wave is a second difference, whose condition grows as the
  /// square of the number of levels. That much is not held against it.
  template <class C>
  FUSE_HD static Real complement_weight(C cursor) {
    const auto levels = static_cast<Real>(cursor.template last<System::longest>() + 1 - cursor.first());
    const Real weight = solve_tolerance<Real> / (4 * rounding<Real>) / (levels * levels);
    return fuse::where(weight < 1, weight + unavoidable_weight<Real>, 1);
  }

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
};

}  // namespace fuse::detail
