// How accurate a solve has to be, and what it reports when it is not.
#pragma once

#include <cfloat>
#include <type_traits>

#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

/// Numbers below this have lost digits to underflow, or were flushed to zero. An error so small is no fault.
template <class T>
inline constexpr T negligible_error = std::is_same_v<T, float> ? T(FLT_MIN) : T(DBL_MIN);

/// The largest bound on a solution's error that is accepted, as a fraction of the solution's largest value.
/// In float it leaves room for a diffusion whose step is 10,000 times the time that it takes to cross a cell.
template <class T>
inline constexpr T solve_tolerance = std::is_same_v<T, float> ? T(1e-2) : T(1e-6);

inline constexpr const char* unreliable_solution =
    "solve: rounding errors swamp the solution; the matrix is singular, too ill-conditioned for this "
    "precision "
    "or not finite, or has a small pivot";

}  // namespace fuse::detail
