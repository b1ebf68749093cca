// Moves the values of views to and from contiguous columns on the CPU.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <fuse/backends/cpu/memory_hints.hpp>
#include <fuse/core/containers.hpp>
#include <fuse/kernel/control/value_bits.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// Copies `count` values of `size` bytes, with a stride on each side.
__attribute__((noinline)) inline void copy_values(std::byte* to, std::int64_t to_stride,
                                                  const std::byte* from, std::int64_t from_stride, int count,
                                                  int size) {
  if (to_stride == size && from_stride == size)
    return void(std::memcpy(to, from, std::size_t{1} * count * size));
  for (int index = 0; index < count; ++index, to += to_stride, from += from_stride)
    size == 8 ? std::memcpy(to, from, 8) : std::memcpy(to, from, 4);
}

/// Copies one column of a view to or from a slot.
inline void move_view(const ScalarArray& array, unsigned column, std::byte* slot, bool to_view) {
  const int size = size_of(array.shape.type);
  for (const ViewPart& part : array.view) {
    if (!part.has(column)) continue;
    std::byte *there = part.column_start(column), *here = slot + std::int64_t{part.first_row} * size;
    to_view ? copy_values(there, part.memory.level, here, size, part.rows, size)
            : copy_values(here, size, there, part.memory.level, part.rows, size);
  }
}

/// Exchanges `count` neighbouring columns of `rows` levels between a view and columns that lie `pitch` apart.
template <int Size, bool ToView, bool Streaming = false>
__attribute__((noinline)) void transpose(std::byte* view, std::int64_t level_stride, std::byte* columns,
                                         std::int64_t pitch, int rows, int count) {
  constexpr int side = 16 / Size;
  const auto copy = [&](std::int64_t k, std::int64_t column, int values) {
    std::byte *there = view + k * level_stride + column * Size, *here = columns + column * pitch + k * Size;
    ToView ? copy_values(there, Size, here, pitch, values, Size)
           : copy_values(here, pitch, there, Size, values, Size);
  };
  const int whole = count / side * side;
  int k = 0;
  for (; k + side <= rows; k += side) {
    std::byte *there = view + k * level_stride, *here = columns + std::int64_t{k} * Size;
    for (int column = 0; column < whole; column += side, there += 16, here += side * pitch) {
      // No hardware prefetcher follows so many short rows.
      for (int row = 0; !Streaming && row < side && column * Size % cache_line == 0; ++row)
        __builtin_prefetch(there + (row + 4) * level_stride);
      ToView ? transpose_square<Size, Streaming>(there, level_stride, here, pitch)
             : transpose_square<Size, false>(here, pitch, there, level_stride);
    }
    for (int row = k; row < k + side && whole < count; ++row) copy(row, whole, count - whole);
  }
  for (; k < rows; ++k) copy(k, 0, count);
}

/// If columns are the fastest index, each value of a column lies in a different cache line. Such views are
/// moved many columns at a time, through a buffer that has the layout of the library's own arrays.
class TransposedViews {
 public:
  /// How many columns are moved together. The speed is the same from 128 to 512.
  static constexpr int columns = 128;

  /// `number_of(array)` is the array's index in the list that `move` will get.
  template <std::invocable<const ScalarArray*> Numbering>
  TransposedViews(const Kernel& kernel, bool from_memory, const Numbering& number_of)
      : from_memory_(from_memory) {
    if (kernel.groups.size > 1) return;
    IndexMap numbers;
    std::vector<Transposed> all;
    for (const Step& step : kernel.steps) {
      if (!moves(step)) continue;
      Transposed& view = numbers.item(all, step.array);
      view.array = number_of(step.array);
      view.pitch = pitch_of(*step.array);
      for (const ViewPart& part : step.array->view) view.worthwhile = view.worthwhile || part.runs_across();
      view.masked = view.masked || step.mask != none;
      (step.kind == StepKind::fetch ? view.read : view.written) = true;
    }
    for (Transposed& view : all) {
      // A mask must leave the other columns untouched.
      if (!view.worthwhile || view.masked || bytes_ > most_bytes) continue;
      view.offset = offsets_[view.array] = bytes_;
      views_.push_back(view);
      bytes_ += columns * view.pitch;
    }
  }

  /// The size of one thread's buffer.
  [[nodiscard]] int bytes() const { return bytes_; }
  [[nodiscard]] bool empty() const { return views_.empty(); }

  /// Where an array's columns start in the buffer, or `none`.
  [[nodiscard]] int offset_of(int array) const { return offsets_.find(array); }

  /// The distance between columns in the buffer. It is an odd number of cache lines, which spreads each level
  /// over the cache's sets.
  static int pitch_of(const ScalarArray& array) {
    return round_up(array.column_bytes, cache_line) | cache_line;
  }

  FUSE_DETAIL_SETUP void move(const std::vector<const ScalarArray*>& arrays, std::byte* buffer,
                              unsigned begin, unsigned end, bool to_views) const {
    for (const Transposed& view : views_) {
      if (!(to_views ? view.written : view.read)) continue;
      const ScalarArray& array = *arrays[view.array];
      for (const ViewPart& part : array.view)
        move_part(view, size_of(array.shape.type), part, buffer, begin, end, to_views);
    }
  }

 private:
  /// Beyond this the buffer would not stay in any cache.
  static constexpr int most_bytes = 16 << 20;

  struct Transposed {
    int array = none;
    int pitch = 0;
    bool worthwhile = false;
    int offset = none;
    bool masked = false;
    bool read = false;
    bool written = false;
  };

  template <int Size>
  static auto transposer(bool to_view, bool streams) -> decltype(&transpose<Size, false>) {
    if (!to_view) return transpose<Size, false>;
    return streams ? transpose<Size, true, true> : transpose<Size, true>;
  }

  static bool moves(const Step& step) {
    return (step.kind == StepKind::fetch || step.kind == StepKind::store) && step.array->is_view;
  }

  FUSE_DETAIL_SETUP void move_part(const Transposed& view, int size, const ViewPart& part, std::byte* buffer,
                                   unsigned begin, unsigned end, bool to_view) const {
    const Strided& memory = part.memory;
    const int pitch = view.pitch;
    if (end > part.first_column + part.columns) end = part.first_column + part.columns;
    for (unsigned column = begin > part.first_column ? begin : part.first_column; column < end;) {
      const unsigned in_block =
          memory.block_columns - (column - part.first_column + memory.skipped) % memory.block_columns;
      const int count =
          memory.column != size ? 1 : static_cast<int>(in_block < end - column ? in_block : end - column);
      std::byte* there = part.column_start(column);
      std::byte* here =
          buffer + view.offset + std::int64_t{column - begin} * pitch + std::int64_t{part.first_row} * size;
      const bool streams =
          from_memory_ && !view.read && ((reinterpret_cast<std::intptr_t>(there) | memory.level) & 15) == 0;
      (size == 8 ? transposer<8>(to_view, streams) : transposer<4>(to_view, streams))(
          there, memory.level, here, pitch, part.rows, count);
      column += count;
    }
  }

  bool from_memory_;
  std::vector<Transposed> views_;
  IndexMap offsets_;
  int bytes_ = 0;
};

}  // namespace fuse::detail
