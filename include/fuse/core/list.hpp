// A growing array for the library's own bookkeeping.
//
// The planner is compiled anew in every file that uses fuse, and keeps lists of some twenty types. With
// std::vector those lists alone took a third of the time to compile a tendency.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <new>
#include <type_traits>

#include <fuse/core/small_blocks.hpp>

namespace fuse::detail {

template <class T>
class List {
 public:
  List() = default;
  explicit List(int count) { resize(count); }
  List(std::initializer_list<T> items) { append(items.begin(), static_cast<int>(items.size())); }
  List(const List& other) { append(other.items_, other.size_); }
  List(List&& other) noexcept : items_(other.items_), size_(other.size_), capacity_(other.capacity_) {
    other.items_ = nullptr;
    other.size_ = other.capacity_ = 0;
  }
  List& operator=(List other) noexcept {
    this->~List();
    return *new (this) List(static_cast<List&&>(other));
  }
  ~List() {
    if (items_ != nullptr) release();
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() { return items_; }
  [[nodiscard]] T* end() { return items_ + size_; }
  [[nodiscard]] const T* begin() const { return items_; }
  [[nodiscard]] const T* end() const { return items_ + size_; }

  T& operator[](int index) {
    assert(index >= 0 && index < size_);
    return items_[index];
  }
  const T& operator[](int index) const {
    assert(index >= 0 && index < size_);
    return items_[index];
  }
  [[nodiscard]] T& back() { return (*this)[size_ - 1]; }
  [[nodiscard]] const T& back() const { return (*this)[size_ - 1]; }

  /// By value, so that the item may come from this list.
  T& add(T item = {}) {
    if (size_ == capacity_) grow(size_ + 1);
    return *new (items_ + size_++) T(static_cast<T&&>(item));
  }

  __attribute__((noinline)) void append(const T* items, int count) {
    reserve(size_ + count);
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (count > 0)
        std::memcpy(static_cast<void*>(items_ + size_), static_cast<const void*>(items), bytes_of(count));
      size_ += count;
    } else {
      for (int index = 0; index < count; ++index, ++size_) new (items_ + size_) T(items[index]);
    }
  }

  /// Removes one item, and puts the last in its place.
  T take(int index) {
    T item(static_cast<T&&>(items_[index]));
    if (index + 1 != size_) items_[index] = static_cast<T&&>(back());
    truncate(size_ - 1);
    return item;
  }
  T take_last() { return take(size_ - 1); }

  __attribute__((noinline)) void resize(int count) {
    reserve(count);
    for (; size_ < count; ++size_) new (items_ + size_) T();
    truncate(count);
  }

  void truncate(int count) {
    while (size_ > count) items_[--size_].~T();
  }

  void reserve(int count) {
    if (count > capacity_) grow(count);
  }

  friend bool operator==(const List& a, const List& b) {
    bool equal = a.size_ == b.size_;
    for (int index = 0; equal && index < a.size_; ++index) equal = a.items_[index] == b.items_[index];
    return equal;
  }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
  static std::size_t bytes_of(int count) { return sizeof(T) * static_cast<std::size_t>(count); }

  __attribute__((noinline)) void grow(int count) {
    const std::size_t bytes = SmallBlocks::usable(bytes_of(count + capacity_ + 3));
    T* moved = static_cast<T*>(SmallBlocks::take(bytes));
    for (int index = 0; index < size_; ++index) {
      new (moved + index) T(static_cast<T&&>(items_[index]));
      items_[index].~T();
    }
    if (items_ != nullptr) SmallBlocks::give_back(items_, bytes_of(capacity_));
    items_ = moved;
    capacity_ = static_cast<int>(bytes / bytes_of(1));
  }

  __attribute__((noinline)) void release() {
    truncate(0);
    SmallBlocks::give_back(items_, bytes_of(capacity_));
  }

  T* items_ = nullptr;
  int size_ = 0;
  int capacity_ = 0;
};

}  // namespace fuse::detail
