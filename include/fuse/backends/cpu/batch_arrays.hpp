// Moves the columns of a batch between its slots and arrays of any layout, or finds them where they lie.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include <fuse/backends/cpu/batch.hpp>
#include <fuse/backends/cpu/rectangles.hpp>
#include <fuse/grid/storage/scalar_array.hpp>

namespace fuse::detail {

/// A part of an array with the same strides throughout, and where it lies among the columns that were asked
/// for.
struct ArrayPatch {
  Rectangle memory;
  int first_row;
  int rows;
  int first_column;
  int columns;
};

/// Calls `visit(patch)` for patches that cover `count` columns from `first` on. With an extra axis they cover
/// the chunk that starts at `first_point`, and each of its points counts as a row.
template <std::invocable<const ArrayPatch&> Visit>
void for_each_patch(const ScalarArray& array, const BatchValue& value, std::int64_t first, int count,
                    int first_point, const Visit& visit) {
  if (!array.is_view) {
    const std::int64_t chunk = array.chunks == 1 ? 0 : first_point / array.width,
                       pitch = std::int64_t{array.chunks} * array.column_bytes;
    return visit(
        {{array.buffer.data() + first * pitch + chunk * array.column_bytes, size_of(array.shape.type), pitch},
         0,
         std::min(value.rows, array.column_bytes / value.size),
         0,
         count});
  }
  for (const ViewPart& part : array.view) {
    const Strided& memory = part.memory;
    const std::int64_t end = std::min<std::int64_t>(first + count, part.first_column + part.columns);
    for (std::int64_t column = std::max<std::int64_t>(first, part.first_column), next = 0; column < end;
         column = next) {
      const auto place = static_cast<unsigned>(column - part.first_column + memory.skipped);
      next = std::min<std::int64_t>(end, column + memory.block_columns - place % memory.block_columns);
      visit({{part.column_start(column), memory.level, memory.column},
             part.first_row,
             part.rows,
             static_cast<int>(column - first),
             static_cast<int>(next - column)});
    }
  }
}

/// The array's own memory, if a stage can use that as the slot of these columns. The start is otherwise null.
inline LaneRows rows_in_place(const ScalarArray& array, const BatchValue& value, std::int64_t first,
                              int count) {
  LaneRows found{};
  if (count % lane_group != 0) return found;
  for_each_patch(array, value, first, count, 0, [&](const ArrayPatch& patch) {
    if (patch.columns == count && patch.rows == array.rows &&
        patch.memory.column == size_of(array.shape.type))
      found = {patch.memory.start, patch.memory.level};
  });
  return found;
}

/// The memory to prefetch for a patch of values of `size` bytes, in the order of its addresses.
inline Prefetcher::Rows rows_to_prefetch(const ArrayPatch& patch, int size) {
  const Rectangle memory = patch.memory.level < 0 ? patch.memory.flipped(patch.rows) : patch.memory;
  if (memory.level == size && patch.rows > 1)
    return {memory.start, memory.column, patch.columns, patch.rows * size};
  return {memory.start, memory.level, patch.rows, memory.column == size ? patch.columns * size : size};
}

/// Lets the value of a fetch or a store lie in the array if it can, and otherwise in its slot. Returns
/// whether it can.
inline bool place_in_array(const Batch& batch, const BatchAction& action) {
  const BatchValue& value = batch.values[action.slots[0]];
  const LaneRows rows =
      action.in_place ? rows_in_place(*action.array, value, batch.first, batch.columns) : LaneRows{};
  batch.places[action.slots[0]] = rows.start != nullptr ? rows : batch.main.slot(value);
  return rows.start != nullptr;
}

inline void fetch_batch(const Batch& batch, const BatchAction& action) {
  const BatchValue& value = batch.values[action.slots[0]];
  if (value.profile) batch.places[action.slots[0]] = {action.array->buffer.data(), value.size};
  if (value.profile || place_in_array(batch, action)) return;
  const Rectangle slot = batch.rectangle(action.slots[0]);
  for_each_patch(*action.array, value, batch.first, batch.columns, batch.shape.first_point,
                 [&](const ArrayPatch& patch) {
                   copy_rectangle(slot.from(patch.first_row, patch.first_column), patch.memory, patch.rows,
                                  patch.columns, value.size);
                 });
  pad_lanes(slot, value, batch.columns);
}

inline void store_batch(const Batch& batch, const BatchAction& action, LaneSet lanes) {
  const BatchValue& value = batch.values[action.slots[0]];
  const ScalarArray& array = *action.array;
  const Rectangle slot = batch.rectangle(action.slots[0]);
  if (action.in_place && slot.start != batch.main.slot(value).start) return;
  // Streaming needs whole cache lines, which a whole group of columns fills. Each group is transposed in the
  // side area first.
  if (action.streaming && batch.columns == batch.lanes && batch.first % lane_group == 0) {
    for (int lane = 0; lane < batch.columns; lane += lane_group) {
      copy_rectangle({batch.side.start, value.size, array.column_bytes}, slot.from(0, lane), value.rows,
                     lane_group, value.size);
      copy_streaming(array.buffer.data() + (batch.first + lane) * array.column_bytes, batch.side.start,
                     lane_group * array.column_bytes);
    }
    return;
  }
  for_each_stretch(lanes & first_lanes(batch.columns), [&](int lane, int count) {
    for_each_patch(array, value, batch.first + lane, count, batch.shape.first_point,
                   [&](const ArrayPatch& patch) {
                     copy_rectangle(patch.memory, slot.from(patch.first_row, lane + patch.first_column),
                                    patch.rows, patch.columns, value.size);
                   });
  });
}

}  // namespace fuse::detail
