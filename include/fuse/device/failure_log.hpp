// Keeps a grid's failures until the thread that caused them waits. One that is never collected is printed
// when its thread ends, when the grid goes, or when the program exits.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/failure_watch.hpp>
#include <fuse/device/runtime.hpp>

namespace fuse::detail {

class FailureLog {
 public:
  /// The watches are made here, since a prepared call and a capture must not allocate.
  FUSE_DETAIL_SETUP explicit FailureLog(std::shared_ptr<Runtime> runtime)
      : runtime_(std::move(runtime)),
        own_(std::make_shared<Watches>()),
        unused_(std::make_shared<FailureWatch>(runtime_)) {
    if (runtime_->is_gpu()) for_graphs_ = std::make_shared<FailureWatch>(runtime_);
    // A handler that is added after CUDA has started runs before CUDA ends.
    static std::once_flag added[2];
    std::call_once(added[runtime_->is_gpu() ? 1 : 0], [] { std::atexit([] { print_uncollected(true); }); });
  }

  /// What the kernels of one call need in order to report `messages`.
  FUSE_DETAIL_SETUP FailureTicket issue(const List<std::string>& messages) try {
    return watch_of(runtime_->capturing() ? FailureWatch::any_thread : this_thread())->issue(messages);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// Waits for the device, and throws the failures of this thread's calls since it last waited.
  FUSE_DETAIL_SETUP void wait_and_throw() try {
    runtime_->wait();
    const std::uint64_t thread = this_thread();
    List<Watch> watches;
    {
      const std::lock_guard lock(everything().mutex);
      for (const Watch& watch : root()->active) {
        if (watch->thread == thread || watch->thread == FailureWatch::any_thread) watches.push_back(watch);
      }
    }
    Failures failures;
    for (const Watch& watch : watches) failures.add_all(watch->take());
    if (!failures.empty()) throw failures.error();
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// From now on, a wait on either grid throws the failures of both. It is for grids that share memory.
  FUSE_DETAIL_SETUP void join(const FailureLog& other) const {
    const std::lock_guard lock(everything().mutex);
    merge(root(), other.root());
  }

  /// For a grid whose memory the user's own code reaches, and may show to any other such grid of the device.
  /// On the CPU, a call that writes such memory leaves no failure behind.
  FUSE_DETAIL_SETUP void join_those_on_user_memory() const {
    if (!runtime_->is_gpu()) return;
    std::shared_ptr<Watches> others;
    const std::lock_guard lock(everything().mutex);
    others = std::static_pointer_cast<Watches>(runtime_->failures_on_user_memory.lock());
    if (others) merge(root(), root_of(others));
    runtime_->failures_on_user_memory = root();
  }

 private:
  using Watch = std::shared_ptr<FailureWatch>;
  struct Watches;

  struct Everything {
    /// Guards this and all `Watches`. Nothing waits for a device while it is held.
    std::mutex mutex;
    std::list<Watches*> logs;
    std::uint64_t logs_made = 0;
  };

  /// The watches of a grid, and of all younger ones that were joined to it.
  struct Watches {
    FUSE_DETAIL_SETUP Watches() {
      const std::lock_guard lock(everything().mutex);
      place = everything().logs.insert(everything().logs.end(), this);
      number = everything().logs_made++;
    }
    Watches(const Watches&) = delete;
    Watches& operator=(const Watches&) = delete;
    FUSE_DETAIL_SETUP ~Watches() {
      {
        const std::lock_guard lock(everything().mutex);
        everything().logs.erase(place);
      }
      for (const Watch& watch : active) watch->print();
    }

    List<Watch> active;
    std::shared_ptr<Watches> merged_into;
    std::list<Watches*>::iterator place;
    std::uint64_t number;
  };

  /// It is never destroyed, since a static grid may outlive any other static object.
  static Everything& everything() {
    static Everything& all = *new Everything;
    return all;
  }

  /// A number that no other thread ever gets, unlike a std::thread::id.
  FUSE_DETAIL_SETUP static std::uint64_t this_thread() {
    struct Farewell {
      ~Farewell() { print_uncollected(false); }
    };
    static std::atomic<std::uint64_t> threads{FailureWatch::any_thread};
    static thread_local std::uint64_t number = FailureWatch::any_thread;
    if (number == FailureWatch::any_thread) {
      number = ++threads;
      static thread_local const Farewell farewell;
    }
    return number;
  }

  FUSE_DETAIL_SETUP static void print_uncollected(bool of_all_threads) {
    const std::uint64_t thread = of_all_threads ? FailureWatch::any_thread : this_thread();
    List<Watch> watches;
    {
      const std::lock_guard lock(everything().mutex);
      for (Watches* log : everything().logs) {
        for (const Watch& watch : log->active) {
          if (of_all_threads || watch->thread == thread) watches.push_back(watch);
        }
        if (!of_all_threads)
          std::erase_if(log->active, [&](const Watch& watch) { return watch->thread == thread; });
      }
    }
    for (const Watch& watch : watches) watch->print();
  }

  static const std::shared_ptr<Watches>& root_of(const std::shared_ptr<Watches>& log) {
    const std::shared_ptr<Watches>* root = &log;
    while ((*root)->merged_into) root = &(*root)->merged_into;
    return *root;
  }
  [[nodiscard]] const std::shared_ptr<Watches>& root() const { return root_of(own_); }

  /// The younger goes into the older, so a lasting grid keeps none of the passing ones alive.
  FUSE_DETAIL_SETUP static void merge(const std::shared_ptr<Watches>& a, const std::shared_ptr<Watches>& b) {
    if (a == b) return;
    const std::shared_ptr<Watches>& older = a->number < b->number ? a : b;
    Watches& younger = a == older ? *b : *a;
    append(older->active, younger.active);
    younger.active.clear();
    younger.merged_into = older;
  }

  FUSE_DETAIL_SETUP Watch watch_of(std::uint64_t thread) {
    std::unique_lock lock(everything().mutex);
    for (const Watch& watch : root()->active) {
      if (watch->thread == thread) return watch;
    }
    if (thread == FailureWatch::any_thread) return root()->active.emplace_back(for_graphs_);
    Watch watch = std::exchange(unused_, nullptr);
    if (!watch) {
      lock.unlock();
      watch = std::make_shared<FailureWatch>(runtime_);
      lock.lock();
    }
    watch->thread = thread;
    return root()->active.emplace_back(std::move(watch));
  }

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Watches> own_;
  /// For the first thread that needs one.
  Watch unused_;
  Watch for_graphs_;
};

}  // namespace fuse::detail
