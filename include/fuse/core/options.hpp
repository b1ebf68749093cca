// Switches for debugging and tuning, which change how a program runs and not what it means.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <string>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>

namespace fuse {

/// What the lanes of a CPU's vector, or the neighbouring threads of a GPU, hold.
enum class Mapping : std::uint8_t {
  /// The planner chooses for each kernel, unless FUSE_MAPPING is `levels` or `columns`.
  automatic,
  /// The levels of one column, which suits stencils and work at points.
  levels_across_lanes,
  /// One column each, which suits sweeps, solves, short columns and arrays with columns fastest.
  columns_across_lanes,
};

/// How a GPU runs a kernel. The CPU ignores this.
enum class Engine : std::uint8_t {
  /// As FUSE_ENGINE says, which takes the other names. Without that, a kernel is specialised if it has enough
  /// work to repay compiling it.
  automatic,
  /// By code that was compiled with the program, and that walks the steps of any plan.
  interpreted,
  /// By code that is written and compiled for it while the program runs, or interpreted if that cannot be
  /// done.
  specialised,
  /// The same, except that a call throws if it would be interpreted.
  specialised_only,
};

struct Options {
  /// Gives each `lazy` value and each statement a kernel of its own. FUSE_UNFUSED=1 sets this too.
  bool unfused = false;
  /// Reports the first `lazy` value or statement that holds a NaN or infinity. FUSE_CHECK_FINITE=1 sets this
  /// too.
  bool check_finite = false;
  Mapping mapping = Mapping::automatic;
  Engine engine = Engine::automatic;
};

namespace detail {

FUSE_DETAIL_SETUP bool environment_switch(const char* name) {
  const char* text = std::getenv(name);
  const std::string value = text == nullptr ? "" : text;
  if (value.empty() || value == "0") return false;
  if (value == "1") return true;
  refuse({name, " must be 0 or 1, not '", value, "'"});
}

/// The mapping that the options or the environment ask for.
FUSE_DETAIL_SETUP Mapping wanted_mapping(const Options& options) {
  static const Mapping from_environment = [] {
    const char* text = std::getenv("FUSE_MAPPING");
    const std::string value = text == nullptr ? "" : text;
    if (value.empty()) return Mapping::automatic;
    if (value == "levels") return Mapping::levels_across_lanes;
    if (value == "columns") return Mapping::columns_across_lanes;
    refuse({"FUSE_MAPPING must be levels or columns, not '", value, "'"});
  }();
  return options.mapping == Mapping::automatic ? from_environment : options.mapping;
}

/// The engine that the options or the environment ask for.
FUSE_DETAIL_SETUP Engine wanted_engine(const Options& options) {
  static const Engine from_environment = [] {
    const char* text = std::getenv("FUSE_ENGINE");
    const std::string value = text == nullptr ? "" : text;
    if (value.empty()) return Engine::automatic;
    if (value == "interpreted") return Engine::interpreted;
    if (value == "specialised") return Engine::specialised;
    if (value == "specialised_only") return Engine::specialised_only;
    refuse({"FUSE_ENGINE must be interpreted, specialised or specialised_only, not '", value, "'"});
  }();
  return options.engine == Engine::automatic ? from_environment : options.engine;
}

/// A switch for the library's own tests, which FUSE_POISON_SCRATCH=1 sets too. It makes kernels fill their
/// slots with NaN before each column, so that any use of a value that was never computed shows in the result.
inline std::atomic<bool>& poisons_scratch() {
  static std::atomic<bool> poisons{environment_switch("FUSE_POISON_SCRATCH")};
  return poisons;
}

inline Options& thread_options() {
  thread_local Options options{.unfused = environment_switch("FUSE_UNFUSED"),
                               .check_finite = environment_switch("FUSE_CHECK_FINITE")};
  return options;
}

}  // namespace detail

/// Replaces the calling thread's options until the end of the scope.
class ScopedOptions {
 public:
  [[nodiscard]] explicit ScopedOptions(Options options) : previous_(detail::thread_options()) {
    detail::thread_options() = options;
  }
  ScopedOptions(const ScopedOptions&) = delete;
  ScopedOptions& operator=(const ScopedOptions&) = delete;
  ~ScopedOptions() { detail::thread_options() = previous_; }

 private:
  Options previous_;
};

}  // namespace fuse
