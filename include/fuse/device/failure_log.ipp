// The definitions of failure_log.hpp.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/failure_log.hpp>
#include <fuse/device/failure_watch.hpp>

namespace fuse::detail {

/// Knows the watches of all grids, so that their failures can be printed when a thread or the program ends.
/// The functions that hold static variables are inline, so that a process has one copy of each variable
/// however its files were compiled and linked.
struct WatchRegistry {
  /// The registry is never destroyed, since a static grid may outlive any other static object.
  static WatchRegistry& of_process() {
    static WatchRegistry& registry = *new WatchRegistry;
    return registry;
  }

  /// Returns a number that no other thread ever gets, whereas a std::thread::id may be used again.
  FUSE_DETAIL_SETUP static std::uint64_t this_thread() {
    struct AtThreadEnd {
      ~AtThreadEnd() { print_uncollected(false); }
    };
    static std::atomic<std::uint64_t> threads{FailureWatch::any_thread};
    static thread_local std::uint64_t number = FailureWatch::any_thread;
    if (number == FailureWatch::any_thread) {
      number = ++threads;
      static thread_local const AtThreadEnd at_thread_end;
    }
    return number;
  }

  /// The first grid on a GPU adds a handler of its own, because only a handler that is added after CUDA has
  /// started runs before CUDA ends.
  static void print_at_exit(bool on_gpu) {
    static std::once_flag added[2];
    std::call_once(added[on_gpu ? 1 : 0], [] { std::atexit([] { print_uncollected(true); }); });
  }

  static void print_uncollected(bool of_all_threads);

  /// Protects the registry and every `WatchList`. Nothing waits for a device while it is held.
  std::mutex mutex;
  std::list<WatchList*> lists;
  std::uint64_t lists_made = 0;
};

/// The watches of one grid, and of all the younger grids that were joined to it.
struct WatchList {
  FUSE_DETAIL_SETUP WatchList() {
    WatchRegistry& registry = WatchRegistry::of_process();
    const std::lock_guard lock(registry.mutex);
    place = registry.lists.insert(registry.lists.end(), this);
    number = registry.lists_made++;
  }
  WatchList(const WatchList&) = delete;
  WatchList& operator=(const WatchList&) = delete;
  FUSE_DETAIL_SETUP ~WatchList() {
    {
      const std::lock_guard lock(WatchRegistry::of_process().mutex);
      WatchRegistry::of_process().lists.erase(place);
    }
    for (const auto& watch : active) watch->print();
  }

  /// Returns the list that holds the watches of `list` after all merges.
  static const std::shared_ptr<WatchList>& root_of(const std::shared_ptr<WatchList>& list) {
    const std::shared_ptr<WatchList>* root = &list;
    while ((*root)->merged_into) root = &(*root)->merged_into;
    return *root;
  }

  /// The younger list goes into the older one, so that a long-lived grid keeps no short-lived one alive.
  FUSE_DETAIL_SETUP static void merge(const std::shared_ptr<WatchList>& a,
                                      const std::shared_ptr<WatchList>& b) {
    if (a == b) return;
    const std::shared_ptr<WatchList>& older = a->number < b->number ? a : b;
    WatchList& younger = a == older ? *b : *a;
    append(older->active, younger.active);
    younger.active.clear();
    younger.merged_into = older;
  }

  std::vector<std::shared_ptr<FailureWatch>> active;
  std::shared_ptr<WatchList> merged_into;
  /// This list's entry in the registry.
  std::list<WatchList*>::iterator place;
  /// Older lists have lower numbers.
  std::uint64_t number;
};

FUSE_DETAIL_ONCE void WatchRegistry::print_uncollected(bool of_all_threads) {
  const std::uint64_t thread = of_all_threads ? FailureWatch::any_thread : this_thread();
  std::vector<std::shared_ptr<FailureWatch>> watches;
  {
    const std::lock_guard lock(of_process().mutex);
    for (WatchList* list : of_process().lists) {
      for (const auto& watch : list->active) {
        if (of_all_threads || watch->thread == thread) watches.push_back(watch);
      }
      if (!of_all_threads)
        std::erase_if(list->active, [&](const auto& watch) { return watch->thread == thread; });
    }
  }
  for (const auto& watch : watches) watch->print();
}

FUSE_DETAIL_ONCE FailureLog::FailureLog(std::shared_ptr<Runtime> runtime)
    : runtime_(std::move(runtime)),
      own_(std::make_shared<WatchList>()),
      unused_(std::make_shared<FailureWatch>(runtime_)) {
  if (runtime_->is_gpu()) for_graphs_ = std::make_shared<FailureWatch>(runtime_);
  WatchRegistry::print_at_exit(runtime_->is_gpu());
}

FUSE_DETAIL_ONCE FailureTicket FailureLog::issue(const std::vector<std::string>& messages) try {
  return watch_of(runtime_->capturing() ? FailureWatch::any_thread : WatchRegistry::this_thread())
      ->issue(messages);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void FailureLog::wait_and_throw() try {
  runtime_->wait();
  const std::uint64_t thread = WatchRegistry::this_thread();
  std::vector<std::shared_ptr<FailureWatch>> watches;
  {
    const std::lock_guard lock(WatchRegistry::of_process().mutex);
    for (const auto& watch : WatchList::root_of(own_)->active) {
      if (watch->thread == thread || watch->thread == FailureWatch::any_thread) watches.push_back(watch);
    }
  }
  Failures failures;
  for (const auto& watch : watches) failures.add_all(watch->take());
  if (!failures.empty()) throw failures.error();
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void FailureLog::join(const FailureLog& other) const {
  const std::lock_guard lock(WatchRegistry::of_process().mutex);
  WatchList::merge(WatchList::root_of(own_), WatchList::root_of(other.own_));
}

FUSE_DETAIL_ONCE void FailureLog::join_those_on_user_memory() const {
  if (!runtime_->is_gpu()) return;
  // This is declared before the lock, because destroying a list takes the same mutex.
  std::shared_ptr<WatchList> others;
  const std::lock_guard lock(WatchRegistry::of_process().mutex);
  others = std::static_pointer_cast<WatchList>(runtime_->failures_on_user_memory.lock());
  if (others) WatchList::merge(WatchList::root_of(own_), WatchList::root_of(others));
  runtime_->failures_on_user_memory = WatchList::root_of(own_);
}

FUSE_DETAIL_ONCE std::shared_ptr<FailureWatch> FailureLog::watch_of(std::uint64_t thread) {
  std::unique_lock lock(WatchRegistry::of_process().mutex);
  for (const auto& watch : WatchList::root_of(own_)->active) {
    if (watch->thread == thread) return watch;
  }
  if (thread == FailureWatch::any_thread) return WatchList::root_of(own_)->active.emplace_back(for_graphs_);
  std::shared_ptr<FailureWatch> watch = std::exchange(unused_, nullptr);
  if (!watch) {
    lock.unlock();
    watch = std::make_shared<FailureWatch>(runtime_);
    lock.lock();
  }
  watch->thread = thread;
  return WatchList::root_of(own_)->active.emplace_back(std::move(watch));
}

}  // namespace fuse::detail
