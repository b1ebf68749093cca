// How accurate a solve has to be.
//
// An error has two sources. A few rounding errors in each term of each equation are *unavoidable*, since the
// matrix and the right side already hold them. A small pivot or a cancellation adds a *loss*, which a solve
// with row exchanges would not have. Each is measured beside the solution's largest value in the column.
#pragma once

#include <limits>
#include <type_traits>

#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

/// Numbers below this have lost digits to underflow, or were flushed to zero. An error so small is no fault.
template <class T>
inline constexpr T negligible_error = std::numeric_limits<T>::min();

/// The largest loss that is accepted: about half the digits.
template <class T>
inline constexpr T solve_tolerance = std::is_same_v<T, float> ? T(1e-3) : T(1e-8);

/// If the unavoidable error can be more than this, the matrix is singular as far as the precision can tell.
template <class T>
inline constexpr T singular_tolerance = std::is_same_v<T, float> ? T(1e-1) : T(1e-2);

/// With this weight on the unavoidable part, one comparison with `solve_tolerance` tests both.
template <class T>
inline constexpr T unavoidable_weight = solve_tolerance<T> / singular_tolerance<T>;

/// A stable elimination leaves a residual of no more than this many rounding errors.
inline constexpr int stable_roundings = 32;

}  // namespace fuse::detail
