// The rules that judge the solution of a block matrix. ops/linear/block_judgement.hpp puts them together.
#pragma once

#include <cmath>

#include <fuse/kernel/linear/solve.hpp>
#include <fuse/kernel/linear/solve_accuracy.hpp>
#include <fuse/kernel/tree.hpp>

namespace fuse::detail {

/// The verdict on one equation. The highest grade in a column decides for the whole column.
enum EquationGrade : int { equation_holds, equation_fails, equation_not_finite };

/// Grades an equation by its right side, by the `defect` that the solution may leave in it, and by the defect
/// that is `allowed`.
struct GradeEquation {
  static constexpr int cost = 6;
  template <class T>
  FUSE_HD int operator()(T side, T defect, T allowed) const {
    const int grade =
        defect <= allowed + negligible_error<T> && is_finite(defect) ? equation_holds : equation_fails;
    return is_finite(side) ? grade : equation_not_finite;
  }
};

struct HighestGrade {
  static constexpr int cost = 2;
  template <class... Grades>
  FUSE_HD int operator()(Grades... grades) const {
    return largest(grades...);
  }
};

/// The factor for a column's solution: 1 if its equations hold, and otherwise NaN. A right side that is not
/// finite is not the solve's fault, and is not reported.
template <class T>
struct FactorForGrade {
  static constexpr int cost = 2;
  FUSE_HD Judged<T> operator()(int grade) const {
    return {grade <= equation_holds ? T(1) : T(NAN), grade != equation_fails};
  }
};

/// Changes the sign of a value at the odd levels.
struct Alternate {
  static constexpr int cost = 2;
  template <class T>
  FUSE_HD T operator()(int level, T value) const {
    return (level & 1) == 0 ? value : -value;
  }
};

}  // namespace fuse::detail
