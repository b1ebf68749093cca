// Memory for the nodes of captures.
//
// One call makes and drops hundreds of them, which is more than malloc keeps at hand. So each thread keeps
// the blocks that it frees, for its next call. A block may be freed by any thread. docs/architecture.md has
// the time that this saves.
#pragma once

#include <cstddef>
#include <new>

#include <fuse/core/error.hpp>

namespace fuse::detail {

class SmallBlocks {
 public:
  static void* take(std::size_t bytes) {
    if (bytes > largest) return allocate(bytes);
    Shelf& shelf = shelves()[class_of(bytes)];
    Block* block = shelf.first;
    if (block == nullptr) return take_new(bytes);
    shelf.first = block->next;
    ++shelf.room;
    return block;
  }

  /// `bytes` is what `take` was asked for.
  static void give_back(void* memory, std::size_t bytes) noexcept {
    if (bytes > largest || shelves()[class_of(bytes)].room == 0) return ::operator delete(memory);
    Shelf& shelf = shelves()[class_of(bytes)];
    shelf.first = new (memory) Block{shelf.first};
    --shelf.room;
  }

 private:
  /// Blocks come in this many sizes, which are the multiples of `smallest`. Each size has a shelf.
  static constexpr int classes = 8;
  static constexpr std::size_t smallest = 32;
  static constexpr std::size_t largest = smallest * classes;
#ifdef __SANITIZE_ADDRESS__
  // A block that is kept would hide a use after its end from AddressSanitizer.
  static constexpr int most_kept = 0;
#else
  static constexpr int most_kept = 1024;
#endif

  struct Block {
    Block* next;
  };

  /// A list of free blocks. It has no room before its thread first takes a block, or once the thread is
  /// ending.
  struct Shelf {
    Block* first;
    int room;
  };

  /// Opens a thread's shelves, and frees their blocks when the thread ends.
  struct Keeper {
    Keeper() {
      for (int index = 0; index < classes; ++index) shelves()[index].room = most_kept;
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

  static int class_of(std::size_t bytes) { return static_cast<int>((bytes - 1) / smallest); }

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
    return allocate(smallest * (class_of(bytes) + 1));
  }

  __attribute__((noinline, cold)) static void* allocate(std::size_t bytes) try {
    return ::operator new(bytes);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY
};

}  // namespace fuse::detail
