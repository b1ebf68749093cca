// Registers cases with Google Benchmark; sets each up when its turn comes, checks it, and then times it.
#pragma once

#include <functional>
#include <fuse/device/device.hpp>
#include <optional>
#include <string>
#include <vector>

#include "scene.hpp"

namespace bench {

struct Target {
  std::string name;
  /// Empty if the machine or the build has none.
  std::optional<fuse::Device> device;
};

struct Variant {
  std::string name;
  std::function<Job(const Scene&)> prepare;
  /// Why this build cannot run it, or empty.
  std::string missing = {};
};

/// Adds `<workload>/<target>/<precision>/<variant>` for variants that share one scene.
void add_cases(const std::string& workload, const Target& target, const std::string& precision,
               const std::function<Scene(const fuse::Device&)>& make_scene,
               const std::vector<Variant>& variants);

/// Runs the cases that the command line selects. False if there are none, or if any failed.
bool run_cases();

}  // namespace bench
