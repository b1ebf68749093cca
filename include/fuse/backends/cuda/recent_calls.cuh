// The launches of a thread's latest calls, which a time loop makes again and again with other numbers.
#pragma once

#include <cstring>
#include <string>
#include <utility>

#include <fuse/backends/cuda/launch.cuh>
#include <fuse/backends/cuda/profile_range.cuh>
#include <fuse/plan/signature.hpp>

namespace fuse::detail {

/// Keeps only launches that need no memory of their own and report nothing, so it owns nothing on a device.
class RecentCalls {
 public:
  /// Null once the thread is ending.
  static RecentCalls* of_thread() {
    static thread_local bool ended = false;
    if (ended) return nullptr;
    static thread_local RecentCalls calls(ended);
    return &calls;
  }

  RecentCalls(const RecentCalls&) = delete;
  RecentCalls& operator=(const RecentCalls&) = delete;
  ~RecentCalls() { ended_ = true; }

  /// Returns whether the call was known.
  FUSE_DETAIL_HOT bool repeat(const Signature& signature, CudaRuntime& runtime) {
    const List<Signature::Word>& words = signature.words;
    // The call after the last one is the likeliest.
    for (int tried = 0; tried < calls_.size(); ++tried) {
      last_ = last_ + 1 < calls_.size() ? last_ + 1 : 0;
      Call& call = calls_[last_];
      if (call.ordinal != runtime.ordinal() || call.words.size() != words.size() ||
          std::memcmp(call.words.begin(), words.begin(), words.size() * sizeof(Signature::Word)) != 0)
        continue;
      for (const auto [stage, position] : call.constants) {
        const List<std::byte>& constants = signature.stages[stage]->constants;
        std::memcpy(call.kernel.argument.bytes + position, constants.begin(), constants.size());
      }
      const ProfileRange range(call.name);
      call.kernel.launch(runtime);
      ++runtime.kernels_launched;
      return true;
    }
    return false;
  }

  FUSE_DETAIL_SETUP void remember(Signature& signature, const CudaRuntime& runtime, const CudaLaunch& launch,
                                  const std::string& name) {
    const KernelArgument& argument = launch.call().argument;
    if (argument.plan_in_memory != nullptr || argument.scratch_in_memory != nullptr) return;
    // Once all places are taken, one is given up at random: in turn, a longer cycle would never find a call.
    seed_ = seed_ * 1664525U + 1013904223U;
    Call& call =
        calls_.size() < most_calls ? calls_.add() : calls_[static_cast<int>((seed_ >> 16) % most_calls)];
    call = {std::move(signature.words), runtime.ordinal(), name, {}, launch.call()};
    for (const auto [stage, position] : launch.constants())
      call.constants.add({signature.number_of(stage), position});
  }

  void forget() { calls_.truncate(0); }

 private:
  static constexpr int most_calls = 64;

  struct Constants {
    int stage;
    int position;
  };

  struct Call {
    List<Signature::Word> words;
    int ordinal;
    std::string name;
    List<Constants> constants;
    KernelCall kernel;
  };

  explicit RecentCalls(bool& ended) : ended_(ended) {}

  bool& ended_;
  List<Call> calls_;
  int last_ = 0;
  unsigned seed_ = 0;
};

}  // namespace fuse::detail
