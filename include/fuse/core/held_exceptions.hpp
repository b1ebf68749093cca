// Keeps the library's arithmetic out of the floating-point state of the program around it.
#pragma once

#include <cfenv>
#include <cmath>
#include <limits>
#include <type_traits>

namespace fuse::detail {

/// While it lives, no floating-point exception traps in this thread. Then the flags and the traps are as they
/// were before. Kernels raise exceptions that mean nothing, as on the untaken side of `where`.
class HeldExceptions {
 public:
  HeldExceptions() { std::feholdexcept(&saved_); }
  HeldExceptions(const HeldExceptions&) = delete;
  HeldExceptions& operator=(const HeldExceptions&) = delete;
  ~HeldExceptions() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

/// A number in the precision of a grid. One that does not fit, such as 1e300 for "no limit" on a float grid,
/// raises no exception. Holding them is slow, so it is done only for such a number.
template <class Real, class Number>
Real rounded_quietly(Number number) {
  if constexpr (std::is_floating_point_v<Number> && sizeof(Number) > sizeof(Real)) {
    using Limits = std::numeric_limits<Real>;
    const Number size = std::fabs(number);
    if (std::isgreater(size, Limits::max()) || (std::isless(size, Limits::min()) && size != 0)) {
      const HeldExceptions held;
      // These keep the conversion between the two calls that guard it.
      const volatile Number given = number;
      const volatile Real rounded = static_cast<Real>(given);
      return rounded;
    }
  }
  return static_cast<Real>(number);
}

}  // namespace fuse::detail
