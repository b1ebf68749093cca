// Keeps the library's arithmetic out of the floating-point state of the program around it.
#pragma once

#include <cfenv>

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

}  // namespace fuse::detail
