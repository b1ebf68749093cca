// Shared ownership of the nodes of captures, with the count inside the node. docs/architecture.md has the
// time that this saves over std::shared_ptr.
#pragma once

#include <atomic>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// The number of an object's owners is the sum of two counts. Only the thread that made the object writes the
/// first, so it can copy without a locked instruction, which would take longer than all the rest of a copy.
struct Counted {
  mutable std::atomic<unsigned> copies_at_home{0};
  /// This takes the copies by other threads, and all drops. It may wrap around.
  mutable std::atomic<unsigned> balance{1};
  const void* home = this_thread();
  void (*destroy)(const Counted*) noexcept = nullptr;

  static const void* this_thread() {
    static thread_local const char mark = 0;
    return &mark;
  }

  void add_owner() const {
    if (home == this_thread()) {
      copies_at_home.store(copies_at_home.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    } else {
      balance.fetch_add(1, std::memory_order_relaxed);
    }
  }

  /// Returns whether that was the last owner. The first count only grows, so there are still other owners
  /// whenever the exchange succeeds.
  [[nodiscard]] bool drop_owner() const {
    unsigned seen = balance.load(std::memory_order_acquire);
    while (seen + copies_at_home.load(std::memory_order_acquire) != 1) {
      if (balance.compare_exchange_weak(seen, seen - 1, std::memory_order_acq_rel, std::memory_order_acquire))
        return false;
    }
    return true;
  }
};

/// One share in a `Counted` object. The copy constructor and the destructor stay out of line, since every
/// operator in a program calls both.
class Owner {
 public:
  Owner() = default;
  /// Takes over the share that a new object starts with.
  explicit Owner(const Counted* object) : object_(object) {}
  FUSE_DETAIL_IN_FORMULAS __attribute__((noinline)) Owner(const Owner& other) : object_(other.object_) {
#ifndef __CUDA_ARCH__
    if (object_ != nullptr) object_->add_owner();
#endif
  }
  FUSE_DETAIL_IN_FORMULAS Owner(Owner&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  Owner& operator=(Owner other) noexcept {
    const Counted* old = object_;
    object_ = other.object_;
    other.object_ = old;
    return *this;
  }
  FUSE_DETAIL_IN_FORMULAS __attribute__((noinline)) ~Owner() {
#ifndef __CUDA_ARCH__
    if (object_ != nullptr && object_->drop_owner()) object_->destroy(object_);
#endif
  }

  explicit operator bool() const { return object_ != nullptr; }
  [[nodiscard]] const Counted* object() const { return object_; }

 private:
  const Counted* object_ = nullptr;
};

/// An `Owner` that knows its object's type. `T` derives from `Counted`, and need be complete only where its
/// members are used.
template <class T>
class Shared : public Owner {
 public:
  using Owner::Owner;
  [[nodiscard]] const T* get() const { return static_cast<const T*>(object()); }
  const T* operator->() const { return get(); }
  const T& operator*() const { return *get(); }
};

}  // namespace fuse::detail
