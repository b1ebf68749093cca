// Keeps the library's arithmetic out of the floating-point state of the program around it.
#pragma once

#include <bit>
#include <cfenv>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include <fuse/core/error.hpp>

namespace fuse::detail {

/// While this object lives, no floating-point exception traps in its thread. Afterwards the flags and the
/// traps are as they were before. Kernels need that because they raise exceptions that mean nothing, as on
/// the untaken side of `where`.
class HeldExceptions {
 public:
  HeldExceptions() { std::feholdexcept(&saved_); }
  HeldExceptions(const HeldExceptions&) = delete;
  HeldExceptions& operator=(const HeldExceptions&) = delete;
  ~HeldExceptions() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

/// Runs `work` with floating-point traps turned off, and turns a lack of memory into an `Error`.
template <std::invocable Work>
auto shielded(const Work& work) try {
  const HeldExceptions held;
  return work();
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Whether a number is zero or well within the normal floats. It reads the bits, since with
/// -fno-trapping-math even `std::isless` traps on a NaN.
inline bool fits_a_float(double number) {
  const std::uint64_t size = std::bit_cast<std::uint64_t>(number) << 1;
  const int exponent = static_cast<int>(size >> 53) - 1023;
  return size == 0 || (exponent > -126 && exponent < 127);
}
inline bool fits_a_float(long double /*number*/) { return false; }

/// Rounds a number to the precision of a grid, without raising an exception if it does not fit, as 1e300 for
/// "no limit" does not fit a float. Holding exceptions is slow, so it is done only for such a number.
template <class Real, class Number>
Real rounded_quietly(Number number) {
  if constexpr (std::is_floating_point_v<Number> && sizeof(Number) > sizeof(Real)) {
    if (!fits_a_float(number)) {
      const HeldExceptions held;
      // Volatile variables keep the compiler from moving the conversion out of this scope.
      const volatile Number given = number;
      const volatile Real rounded = static_cast<Real>(given);
      return rounded;
    }
  }
  return static_cast<Real>(number);
}

}  // namespace fuse::detail
