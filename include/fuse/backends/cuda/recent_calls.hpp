// Remembers the launches of a thread's latest calls, which a time loop makes again and again with other
// numbers.
#pragma once

#include <cstring>
#include <string>
#include <utility>

#include <fuse/backends/cuda/launch.hpp>
#include <fuse/backends/recent_list.hpp>
#include <fuse/plan/signature.hpp>

namespace fuse::detail {

struct RecentLaunch {
  struct Constants {
    int stage;
    int position;
  };

  std::vector<Signature::Entry> entries;
  int ordinal;
  std::string name;
  std::vector<Constants> constants;
  KernelCall kernel;
};

/// It keeps only launches that need no memory of their own and have no checks, so it owns nothing on a
/// device.
struct RecentLaunches : RecentList<RecentLaunch> {
  /// Launches the call if it is known, and returns whether it was.
  bool repeat(const Signature& signature, const GpuLauncher& launcher, Runtime& runtime) {
    const int ordinal = launcher.ordinal_of(runtime);
    RecentLaunch* call = find([&](const RecentLaunch& known) {
      return known.ordinal == ordinal && known.entries == signature.entries;
    });
    if (call == nullptr) return false;
    for (const auto [stage, position] : call->constants) {
      const std::vector<std::byte>& constants = signature.stages[stage]->constants;
      std::memcpy(call->kernel.argument.bytes + position, constants.data(), length(constants));
    }
    const ProfileRange range(launcher, call->name);
    launcher.launch(runtime, call->kernel);
    ++runtime.kernels_launched;
    return true;
  }

  FUSE_DETAIL_SETUP void remember(Signature& signature, int ordinal, const CudaLaunch& launch,
                                  const std::string& name) {
    const KernelArgument& argument = launch.call().argument;
    if (argument.plan_in_memory != nullptr || argument.scratch_in_memory != nullptr) return;
    RecentLaunch call{std::move(signature.entries), ordinal, name, {}, launch.call()};
    for (const auto [stage, position] : launch.constants())
      call.constants.push_back({signature.number_of(stage), position});
    add(std::move(call));
  }
};

}  // namespace fuse::detail
