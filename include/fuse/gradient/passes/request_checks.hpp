// Refuses a request for a derivative that would be ambiguous, or would give a zero by mistake.
#pragma once

#include <algorithm>
#include <cstdint>

#include <fuse/gradient/passes/activity.hpp>
#include <fuse/grid/shares/share.hpp>
#include <fuse/grid/storage/footprint.hpp>
#include <fuse/run/execute.hpp>

namespace fuse::detail {

enum class Mode : std::uint8_t { forward, reverse };

/// The work must be valid by itself. Its derivative would hide some of its faults.
FUSE_DETAIL_SETUP void check_work(const DerivativeRequest& request) {
  if (!request.work->grid) refuse({"a gradient needs statements that write something"});
  planned_bytes(*request.work, Options{});
}

FUSE_DETAIL_SETUP void check_companion(const Companioned& pair, bool in_each_column, const GridData& grid) {
  const FieldData &field = *pair.field, &companion = *pair.companion;
  check_has_memory(companion);
  const auto fits = [&](const ArrayPointer& array, const ArrayPointer& other) {
    ArrayShape shape = array->shape;
    shape.local = false;
    shape.profile = shape.profile && !in_each_column;
    return shape == other->shape && array->rows == other->rows &&
           (shape.profile || other->columns == grid.columns.count());
  };
  if (!std::ranges::equal(field.arrays, companion.arrays, fits) || !companion.grid->shares_device(grid)) {
    refuse({"'", companion.front().name, "' does not have the points or the device of '", field.front().name,
            "'; make it with ", in_each_column ? "make_sensitivity" : "make_like"});
  }
}

/// The derivative follows each array by itself, and would miss what passes through another view of it.
FUSE_DETAIL_SETUP void check_no_other_view(const ScalarArray& array, const Activity& activity) {
  if (array.shape.local || array.columns == 0) return;
  for (const ScalarArray* other : activity.arrays) {
    if (other == &array || other->shape.local || !(array.is_view || other->is_view) ||
        !may_overlap(array, *other))
      continue;
    refuse({"a gradient names '", array.name, "', but its statements also use that memory through '",
            other->name, "'; name the view that they use, and use only that"});
  }
}

/// A state may have members that the work leaves alone, but it must have one that the work uses.
template <class Uses>
void check_each_is_used(const std::vector<Companioned>& list, const Uses& uses, const char* problem) {
  IndexMap used;
  for (const Companioned& pair : list) {
    if (std::ranges::any_of(arrays_of({pair.field}), uses)) used.insert(pair.state);
  }
  for (const Companioned& pair : list) {
    if (!used.has(pair.state))
      refuse({"a gradient names '", pair.field->front().name, "', which its statements do not ", problem});
  }
}

FUSE_DETAIL_SETUP void check_request(const DerivativeRequest& request, const Activity& activity, Mode mode) {
  const GridData& grid = *request.work->grid;
  IndexMap named;
  for (const auto* list : {&request.inputs, &request.outputs}) {
    for (const Companioned& pair : *list) {
      for (const ScalarArray* array : arrays_of({pair.field})) named.insert(array);
    }
  }
  for (const auto* list : {&request.inputs, &request.outputs}) {
    const bool are_inputs = list == &request.inputs, are_written = are_inputs == (mode == Mode::reverse);
    IndexMap listed, companions;
    for (const Companioned& pair : *list) {
      if (are_inputs) check_has_memory(*pair.field);
      for (const ScalarArray* array : arrays_of({pair.field})) {
        if (!listed.insert(array)) refuse({"a gradient names '", array->name, "' twice"});
        check_no_other_view(*array, activity);
      }
      if (!pair.companion) continue;
      check_companion(pair, mode == Mode::reverse, grid);
      for (const ScalarArray* array : arrays_of({pair.companion})) {
        if (are_written) array->check_writable();
        if (activity.writes(array) ||
            (are_written && (activity.uses(array) || named.has(array) || !companions.insert(array))))
          refuse({"'", array->name,
                  "' is to hold a derivative, and so cannot serve as anything else in the call"});
      }
    }
  }
  if (!request.is_part) {
    check_each_is_used(
        request.inputs, [&](const ScalarArray* array) { return activity.uses(array); }, "read");
    check_each_is_used(
        request.outputs, [&](const ScalarArray* array) { return activity.writes(array); }, "write");
  }
  for (const CompanionedTable& table : request.tables) {
    if (std::ranges::count(request.tables, table.table, &CompanionedTable::table) > 1)
      refuse({"a gradient names a table twice"});
    if (!table.companion->grid->shares_device(grid))
      refuse({"the derivative of a table lies on another device than the statements"});
    if (!request.is_part && !activity.uses(table))
      refuse({"a gradient is by a table that its statements do not read"});
  }
  // A rank computes its neighbours' copies of shared nodes too, and would count those.
  if (mode == Mode::reverse && !request.tables.empty() && activity.has_groups &&
      share_of(grid.columns) != nullptr) {
    refuse(
        {"on distributed columns, a gradient by a table cannot pass through horizontal operators; take "
         "those in an adjoint of their own"});
  }
}

}  // namespace fuse::detail
