// Replaces the program's allocator with one that can run out. Only one file of a program may include it.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <new>

/// Once this has been counted down to zero, the thread gets no more memory.
inline thread_local int allocations_left = -1;

// NOLINTBEGIN(misc-definitions-in-headers): the language does not allow these to be inline
void* operator new(std::size_t bytes) {
  if (allocations_left == 0) throw std::bad_alloc();
  if (allocations_left > 0) --allocations_left;
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(misc-definitions-in-headers)
