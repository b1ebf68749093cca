// A progress bar with the time that is left.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>

namespace examples {

/// The bar goes to standard error. On a terminal it is redrawn in place; otherwise a line is printed every
/// ten seconds.
class Progress {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

  /// `done` is the share of the work that is finished: above 0, and at most 1.
  void show(double done) {
    const double now = seconds();
    if (now - shown_at_ < (on_terminal_ ? 0.1 : 10)) return;
    shown_at_ = now;
    const auto left = std::lround(now * (1 - done) / done);
    const std::string bar(static_cast<std::size_t>(done * width), '#');
    std::fprintf(stderr, "%s[%-*s] %3.0f%%, %ld:%02ld left%s", on_terminal_ ? "\r" : "", width, bar.c_str(),
                 100 * done, left / 60, left % 60, on_terminal_ ? "\033[K" : "\n");
  }

  /// Erases the bar, to make room for other output.
  void clear() const {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int width = 40;
  Clock::time_point start_ = Clock::now();
  double shown_at_ = 0;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace examples
