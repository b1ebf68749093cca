// Memory for the short-lived pieces of expressions and plans.
//
// One call makes and drops some hundreds of them, so each thread keeps the blocks that it frees for its next
// call. A block may be freed by any thread.
#pragma once

#include <cstddef>
#include <new>

#include <fuse/core/error.hpp>

namespace fuse::detail {

class SmallBlocks {
 public:
  /// The bytes that a block really has when `bytes` are asked for.
  static std::size_t usable(std::size_t bytes) {
    return bytes > largest ? bytes : smallest << class_of(bytes);
  }

  __attribute__((noinline)) static void* take(std::size_t bytes) {
    if (bytes > largest) return allocate(bytes);
    Shelf& shelf = shelves()[class_of(bytes)];
    Block* block = shelf.first;
    if (block == nullptr) return take_new(bytes);
    shelf.first = block->next;
    ++shelf.room;
    return block;
  }

  /// `bytes` is what was asked for, or any more that is usable.
  __attribute__((noinline)) static void give_back(void* memory, std::size_t bytes) noexcept {
    if (bytes > largest || shelves()[class_of(bytes)].room == 0) return ::operator delete(memory);
    Shelf& shelf = shelves()[class_of(bytes)];
    shelf.first = new (memory) Block{shelf.first};
    --shelf.room;
  }

 private:
  static constexpr int classes = 8;
  static constexpr std::size_t smallest = 64;
  static constexpr std::size_t largest = smallest << (classes - 1);
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t kept_bytes = 0;  // a block that is kept would hide a use after its end
#else
  static constexpr std::size_t kept_bytes = 128 << 10;
#endif

  struct Block {
    Block* next;
  };

  /// It has no room before its thread first takes a block, and none once the thread is ending.
  struct Shelf {
    Block* first;
    int room;
  };

  struct Keeper {
    Keeper() {
      for (int index = 0; index < classes; ++index)
        shelves()[index].room = static_cast<int>(kept_bytes / (smallest << index));
    }
    Keeper(const Keeper&) = delete;
    Keeper& operator=(const Keeper&) = delete;
    ~Keeper() {
      for (int index = 0; index < classes; ++index) {
        for (Block* block = shelves()[index].first; block != nullptr;) {
          Block* next = block->next;
          ::operator delete(block);
          block = next;
        }
        shelves()[index] = {};
      }
    }
  };

  static int class_of(std::size_t bytes) { return 58 - __builtin_clzll((bytes - 1) | (smallest - 1)); }

  static Shelf* shelves() {
    static thread_local Shelf of_thread[classes];
    return of_thread;
  }

  __attribute__((noinline, cold)) static void* take_new(std::size_t bytes) {
    static thread_local bool kept = false;
    if (!kept) {
      kept = true;
      static thread_local const Keeper keeper;
    }
    return allocate(usable(bytes));
  }

  __attribute__((noinline, cold)) static void* allocate(std::size_t bytes) try {
    return ::operator new(bytes);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY
};

template <class T>
struct SmallBlockAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's name

  SmallBlockAllocator() = default;
  template <class Other>
  SmallBlockAllocator(SmallBlockAllocator<Other> /*other*/) {}  // NOLINT(google-explicit-constructor)

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer
  T* allocate(std::size_t count) { return static_cast<T*>(SmallBlocks::take(count * sizeof(T))); }
  void deallocate(T* items, std::size_t count) noexcept {
    SmallBlocks::give_back(static_cast<void*>(items), count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)

  bool operator==(const SmallBlockAllocator&) const = default;
};

}  // namespace fuse::detail
