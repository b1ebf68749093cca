// Runs each test of a suite on the CPU and on the GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <fuse/backends/cuda/compiler/compile.hpp>
#include <fuse/fuse.hpp>
#include <string>
#include <vector>

#include "emulation/emulated_gpu.hpp"

namespace fuse::testing {

/// If FUSE_EMULATED_KILOBYTES gives its shared memory, an emulated GPU takes the place of the real one.
inline const char* emulated_kilobytes() { return std::getenv("FUSE_EMULATED_KILOBYTES"); }

class OnDevice : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    // On a GPU the fill brings a barrier, which could hide a race, so tests there ask for it themselves.
    detail::poisons_scratch() =
        std::string(GetParam()) == "cpu" || detail::environment_switch("FUSE_POISON_SCRATCH");
    if (std::string(GetParam()) == "cpu") return;
    if (emulated_kilobytes() != nullptr) {
      if (const std::string cause = detail::why_no_compiler(); !cause.empty()) GTEST_SKIP() << cause;
      device = emulated_gpu(std::stoi(emulated_kilobytes()) << 10);
      return;
    }
    if (gpu_count() == 0) GTEST_SKIP() << "no GPU, or not compiled with nvcc";
    device = gpu();
  }

  [[nodiscard]] std::int64_t kernels_launched() const {
    return detail::Access::inside(device)->kernels_launched;
  }
  [[nodiscard]] std::int64_t bytes_allocated() const {
    return detail::Access::inside(device)->bytes_allocated;
  }

  /// A GPU then has scratch for each of its threads, and so for every column of a small grid.
  [[nodiscard]] bool forces_columns_on_gpu() const {
    return device.is_gpu() && detail::wanted_mapping({}) == Mapping::columns_across_lanes;
  }

  Device device = cpu();
};

/// The values of `Options::unfused` to test. Specialising so many kernels would take too long.
inline std::vector<bool> fusings() {
  const Engine engine = detail::wanted_engine({});
  const bool specialises = engine == Engine::specialised || engine == Engine::specialised_only;
  return specialises ? std::vector{false} : std::vector{false, true};
}

/// Calls `body()` fused and then unfused.
template <class Body>
void fused_and_unfused(const Body& body) {
  for (const bool unfused : fusings()) {
    SCOPED_TRACE(unfused ? "unfused" : "fused");
    const ScopedOptions options({.unfused = unfused});
    body();
  }
}

}  // namespace fuse::testing

/// Declares a suite for TEST_P whose tests are named `.../cpu` and `.../cuda`, and have a member `device`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a class
#define FUSE_DEVICE_SUITE(Suite)                                      \
  class Suite : public ::fuse::testing::OnDevice {};                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("cpu", "cuda"), \
                           [](const auto& parameter) { return std::string(parameter.param); })
// NOLINTEND(bugprone-macro-parentheses)
