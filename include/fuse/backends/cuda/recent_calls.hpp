// Remembers the launches of a thread's latest calls, which a time loop makes again and again with other
// numbers.
#pragma once

#include <cstring>
#include <string>
#include <utility>

#include <fuse/backends/cuda/launch.hpp>
#include <fuse/plan/signature.hpp>

namespace fuse::detail {

/// It keeps only launches that need no memory of their own and have no checks, so it owns nothing on a
/// device.
class RecentCalls {
 public:
  /// Returns null once the thread is ending.
  static RecentCalls* of_thread() {
    static thread_local bool ended = false;
    if (ended) return nullptr;
    static thread_local RecentCalls calls(ended);
    return &calls;
  }

  RecentCalls(const RecentCalls&) = delete;
  RecentCalls& operator=(const RecentCalls&) = delete;
  ~RecentCalls() { ended_ = true; }

  /// Launches the call if it is known, and returns whether it was.
  bool repeat(const Signature& signature, const GpuLauncher& launcher, Runtime& runtime) {
    const int ordinal = launcher.ordinal_of(runtime);
    // The call after the last one is the likeliest.
    for (int tried = 0; tried < length(calls_); ++tried) {
      last_ = last_ + 1 < length(calls_) ? last_ + 1 : 0;
      Call& call = calls_[last_];
      if (call.ordinal != ordinal || call.entries != signature.entries) continue;
      for (const auto [stage, position] : call.constants) {
        const std::vector<std::byte>& constants = signature.stages[stage]->constants;
        std::memcpy(call.kernel.argument.bytes + position, constants.data(), length(constants));
      }
      const ProfileRange range(launcher, call.name);
      launcher.launch(runtime, call.kernel);
      ++runtime.kernels_launched;
      return true;
    }
    return false;
  }

  FUSE_DETAIL_SETUP void remember(Signature& signature, int ordinal, const CudaLaunch& launch,
                                  const std::string& name) {
    const KernelArgument& argument = launch.call().argument;
    if (argument.plan_in_memory != nullptr || argument.scratch_in_memory != nullptr) return;
    // Once the list is full, a random entry is replaced. If the oldest were, a cycle of more calls than the
    // list holds would never find any.
    seed_ = seed_ * 1664525U + 1013904223U;
    Call& call = length(calls_) < most_calls ? calls_.emplace_back()
                                             : calls_[static_cast<int>((seed_ >> 16) % most_calls)];
    call = {std::move(signature.entries), ordinal, name, {}, launch.call()};
    for (const auto [stage, position] : launch.constants())
      call.constants.push_back({signature.number_of(stage), position});
  }

  void forget() { calls_.clear(); }

 private:
  static constexpr int most_calls = 64;

  struct Constants {
    int stage;
    int position;
  };

  struct Call {
    std::vector<Signature::Entry> entries;
    int ordinal;
    std::string name;
    std::vector<Constants> constants;
    KernelCall kernel;
  };

  explicit RecentCalls(bool& ended) : ended_(ended) {}

  bool& ended_;
  std::vector<Call> calls_;
  int last_ = 0;
  unsigned seed_ = 0;
};

}  // namespace fuse::detail
