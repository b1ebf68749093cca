// Gives each kernel the groups of columns that its stages need, and cuts one whose elements would not fit.
#pragma once

#include <cstdint>
#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/phases.hpp>

namespace fuse::detail {

class Tiles {
 public:
  FUSE_DETAIL_SETUP static void run(Plan& plan) {
    List<Kernel> whole = std::move(plan.kernels);
    Tiles tiles(plan);
    for (Kernel& kernel : whole) {
      const char* reason = kernel.split_reason;
      for (Kernel& phase : Phases::of(plan.program, kernel.steps)) {
        if (phase.steps.empty()) continue;
        tiles.add_in_parts(phase.steps, reason);
        reason = "the work before it needs another kind of tile";
      }
    }
  }

 private:
  /// Room for the values with one level.
  static constexpr int spare_slots = 1;
  /// With fewer, the parts would be so small that running from device memory is better.
  static constexpr int least_slots = 8;

  explicit Tiles(Plan& plan) : plan_(plan), program_(plan.program) {}

  FUSE_DETAIL_SETUP static const ColumnGroups* groups_in(const List<Step>& steps, int begin, int end) {
    const ColumnGroups* found = nullptr;
    for (int index = begin; index < end; ++index) {
      const ColumnGroups* groups = groups_of(steps[index]);
      if (groups != nullptr && found != nullptr && *groups != *found)
        refuse(
            {"one call cannot have horizontal operators on grids with different elements, nor dss on two "
             "grids"});
      if (groups != nullptr) found = groups;
    }
    return found;
  }

  /// For each step from `begin` to `end`, how many values with levels are at hand while it runs; or, if
  /// `passing`, are made or read before it and read again from it on.
  [[nodiscard]] FUSE_DETAIL_SETUP List<int> live_values(const List<Step>& steps, int begin, int end,
                                                        bool passing) const {
    List<int> changes(end - begin + 1), last(program_.values.size());
    for (int index = begin; index < end; ++index) {
      const auto touch = [&](int value) {
        if (weight_in_memory(program_.values[value].shape) <= 1) return;
        const int now = index - begin + 1;
        ++changes[last[value] == 0 ? now - (passing ? 0 : 1) : last[value]];
        --changes[last[value] = now];
      };
      program_.for_each_read(steps[index], touch);
      for (const int output : steps[index].outputs) touch(output);
    }
    for (int index = 1; index < changes.size(); ++index) changes[index] += changes[index - 1];
    return changes;
  }

  /// Where the kernel that starts at `begin` ends: in the later half of what fits, where least passes on.
  [[nodiscard]] FUSE_DETAIL_SETUP int end_of_part(const List<Step>& steps, int begin) const {
    const ColumnGroups* groups = groups_in(steps, begin, steps.size());
    if (groups == nullptr || !groups->are_elements()) return steps.size();
    const GridData& grid = *plan_.grid;
    const int slot_bytes = round_up(grid.rows(Place::faces) + program_.extra_rows, 8) * size_of(grid.real);
    const int slots = grid.runtime()->tile_bytes() / slot_bytes / groups->size - spare_slots;
    const auto fits = [&](int end) {
      int most = 0;
      for (const int count : live_values(steps, begin, end, false)) most = largest(most, count);
      return most <= slots;
    };
    if (slots < least_slots || fits(steps.size())) return steps.size();
    int end = begin + 1;
    while (fits(end + 1)) ++end;
    const List<int> passing = live_values(steps, begin, steps.size(), true), runs = find_runs(steps);
    int best = none;
    for (int cut = end; cut > begin && (best == none || 2 * cut > begin + end); --cut) {
      if (runs[cut] == cut && (best == none || passing[cut - begin] < passing[best - begin])) best = cut;
    }
    return best == none ? steps.size() : best;
  }

  FUSE_DETAIL_SETUP void add_in_parts(List<Step>& steps, const char* reason) {
    for (int begin = 0, end = 0; begin < steps.size(); begin = end) {
      end = end_of_part(steps, begin);
      Kernel& kernel = plan_.kernels.add();
      kernel.split_reason = begin == 0 ? reason : "an element's values would not fit in the kernel before it";
      if (const ColumnGroups* groups = groups_in(steps, begin, end)) kernel.groups = *groups;
      for (int index = begin; index < end; ++index) kernel.steps.add(steps[index]);
    }
  }

  Plan& plan_;
  const Program& program_;
};

}  // namespace fuse::detail
