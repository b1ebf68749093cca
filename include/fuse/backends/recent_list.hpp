// The list in which a thread keeps what it needs to repeat its latest calls without planning them.
#pragma once

#include <concepts>
#include <utility>

#include <fuse/core/containers.hpp>

namespace fuse::detail {

/// The calling thread's own `T`, or null once the thread is ending.
template <std::default_initializable T>
T* of_thread() {
  static thread_local bool ended = false;
  struct Holder {
    T held;
    ~Holder() { ended = true; }
  };
  if (ended) return nullptr;
  static thread_local Holder holder;
  return &holder.held;
}

template <std::movable Call>
class RecentList {
 public:
  /// Returns null if no call matches.
  template <std::predicate<const Call&> Matches>
  Call* find(const Matches& matches) {
    // The call after the last one is the likeliest.
    for (int tried = 0; tried < length(calls_); ++tried) {
      last_ = last_ + 1 < length(calls_) ? last_ + 1 : 0;
      if (matches(calls_[last_])) return &calls_[last_];
    }
    return nullptr;
  }

  Call& add(Call call) {
    if (length(calls_) < most_calls) return calls_.emplace_back(std::move(call));
    // Once the list is full, a random entry is replaced. If the oldest were, a cycle of more calls than the
    // list holds would never find any.
    seed_ = seed_ * 1664525U + 1013904223U;
    return calls_[(seed_ >> 16) % most_calls] = std::move(call);
  }

  void forget() { calls_.clear(); }

 private:
  static constexpr int most_calls = 64;

  std::vector<Call> calls_;
  int last_ = 0;
  unsigned seed_ = 0;
};

}  // namespace fuse::detail
