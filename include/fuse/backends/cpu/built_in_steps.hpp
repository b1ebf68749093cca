// The steps of a plan that are not stages, on the CPU: choices, copies, checks and a loop's test.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <fuse/backends/axis_memory.hpp>
#include <fuse/backends/check.hpp>
#include <fuse/kernel/failure_record.hpp>
#include <fuse/kernel/active_range.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// The shape of the value that such a step works on.
struct ValueLayout {
  ScalarType type{};
  Place place{};
  int rows = 0;
  int width = 1;

  [[nodiscard]] std::size_t bytes(int count) const {
    return static_cast<std::size_t>(count) * width * size_of(type);
  }
};

inline int& int_in(std::byte* slot) { return *reinterpret_cast<int*>(slot); }

inline bool passes_loop_test(std::byte* const* slots) {
  int& counter = int_in(slots[0]);
  const bool active = int_in(slots[2]) != 0 && counter > 0 && int_in(slots[1]) != 0;
  int_in(slots[4]) = active ? 1 : 0;
  int_in(slots[5]) = active && counter != int_in(slots[3]) ? 1 : 0;
  counter -= active ? 1 : 0;
  return active;
}

inline void run_check(const Step& step, const ValueLayout& value, std::byte* const* slots,
                      FailureTicket ticket, std::int64_t column) {
  const int last = step.inputs.size() - 1;
  const CellRange rows =
      last == 0 ? CellRange{0, value.rows} : rows_in({int_in(slots[0]), int_in(slots[1])}, value.place);
  const int end = (rows.end - step.undefined_top) * value.width;
  for (int index = (rows.begin + step.undefined_bottom) * value.width; index < end; ++index) {
    if (!fails_check(value.type, slots[last], index)) continue;
    const int level = value.place == Place::surface ? -1 : index / value.width;
    return ticket.report(step.message, column, level);
  }
}

inline void run_scatter(const Step& step, std::byte* const* slots, std::int64_t column) {
  const ScalarArray& array = *step.array;
  const CellRange rows = step.inputs.size() == 2
                             ? CellRange{0, array.rows}
                             : rows_in({int_in(slots[2]), int_in(slots[3])}, array.shape.place);
  for (int k = rows.begin; k < rows.end; ++k) axis_memory(array).put(column, int_in(slots[0]), slots[1], k);
}

/// A choice, a copy, a carry or a merge.
inline void run_copy(const Step& step, const ValueLayout& value, std::byte* const* slots) {
  if (step.kind == StepKind::choose) {
    std::memcpy(slots[3], slots[int_in(slots[0]) != 0 ? 1 : 2], value.bytes(value.rows));
  } else if (step.kind == StepKind::merge) {
    const CellRange rows = rows_in({int_in(slots[0]), int_in(slots[1])}, value.place);
    const std::size_t start = value.bytes(rows.begin);
    std::byte* result = slots[step.inputs.size()];
    if (step.inputs.size() == 4) {
      std::memcpy(result, slots[3], value.bytes(value.rows));
    } else {
      std::memset(result, missing_bits(value.type), value.bytes(value.rows));
    }
    std::memcpy(result + start, slots[2] + start, value.bytes(rows.end) - start);
  } else if (slots[1] != slots[0]) {
    std::memcpy(slots[1], slots[0], value.bytes(value.rows));
  }
}

}  // namespace fuse::detail
