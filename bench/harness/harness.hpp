// Registers cases with Google Benchmark. A case is one variant of one workload, on one device and in one
// precision. Each case is set up when its turn comes, then checked, and only then timed.
#pragma once

#include <functional>
#include <fuse/device/device.hpp>
#include <optional>
#include <string>
#include <vector>

#include "scene.hpp"

namespace bench {

/// A kind of device, named "cpu" or "cuda".
struct Target {
  std::string name;
  /// This is empty if the machine or the build has no such device.
  std::optional<fuse::Device> device;
};

/// One way of computing a workload, such as "fused" or "hand_written".
struct Variant {
  std::string name;
  std::function<Job(const Scene&)> prepare;
  /// The reason why this build cannot run the variant. It is empty if the build can.
  std::string missing = {};
};

/// Adds the case `<workload>/<target>/<precision>/<variant>` for each variant. They all share one scene.
/// On a GPU, each variant whose name starts with `fused` gets a twin that starts with `interpreted`.
void add_cases(const std::string& workload, const Target& target, const std::string& precision,
               const std::function<Scene(const fuse::Device&)>& make_scene,
               const std::vector<Variant>& variants);

/// The host's time for some work, and for waiting until the grid's device has done it.
double seconds_on_host(const GridData& grid, const std::function<void()>& work);

/// Runs the cases that the command line selects. Returns false if there are none, or if any failed.
bool run_cases();

}  // namespace bench
