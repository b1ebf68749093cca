// Gives each kernel the groups of columns that its stages need. A kernel is cut into parts if the slots of
// one element would not fit in a tile.
#pragma once

#include <cstdint>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/plan/passes/phases.hpp>

namespace fuse::detail {

class Tiles {
 public:
  FUSE_DETAIL_SETUP static void run(Plan& plan) {
    std::vector<Kernel> whole = std::move(plan.kernels);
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
  /// One slot is set aside for the surface values, which are not counted.
  static constexpr int spare_slots = 1;

  explicit Tiles(Plan& plan) : plan_(plan), program_(plan.program) {}

  FUSE_DETAIL_SETUP static const ColumnGroups* groups_in(const std::vector<Step>& steps, int begin, int end) {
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

  /// A phase, with what is needed to cut it into kernels.
  struct Phase {
    const std::vector<Step>& steps;
    std::vector<int> runs;
    /// The last step that reads other columns, and the last that touches each value.
    int last_grouped = none;
    IndexMap last_touches{};
  };

  template <class Visit>
  void for_each_touch(const Step& step, const Visit& visit) const {
    const auto touch = [&](int value) {
      if (weight_in_memory(program_.values[value].shape) > 1) visit(value);
    };
    program_.for_each_read(step, touch);
    for (const int output : step.outputs) touch(output);
  }

  /// The most values with levels that need a slot at the same time, in a kernel of the steps from `begin` to
  /// `end`.
  [[nodiscard]] FUSE_DETAIL_SETUP int most_live(const std::vector<Step>& steps, int begin, int end) const {
    std::vector<int> changes(end - begin + 1);
    IndexMap ends;
    for (int index = 0; index < end - begin; ++index) {
      for_each_touch(steps[begin + index], [&](int value) {
        int& until = ends[value];
        ++changes[until == none ? index : until];
        --changes[until = index + 1];
      });
    }
    int live = 0, most = 0;
    for (const int change : changes) most = largest(most, live += change);
    return most;
  }

  /// For each cut from `begin` to `end`, how many values with levels are touched both before and after it.
  [[nodiscard]] FUSE_DETAIL_SETUP std::vector<int> count_passing(const Phase& phase, int begin,
                                                                 int end) const {
    std::vector<int> passing(end - begin + 1);
    IndexMap seen;
    for (int index = begin; index < end; ++index) {
      for_each_touch(phase.steps[index], [&](int value) {
        if (!seen.insert(value)) return;
        ++passing[index + 1 - begin];
        if (const int last = phase.last_touches.find(value); last < end) --passing[last + 1 - begin];
      });
    }
    for (int index = 1; index < length(passing); ++index) passing[index] += passing[index - 1];
    return passing;
  }

  /// Chooses the end of the kernel that starts at `begin`. It looks at the later half of the steps that would
  /// fit, and cuts where the fewest values pass on to the next kernel.
  [[nodiscard]] FUSE_DETAIL_SETUP int end_of_part(const Phase& phase, int begin) const {
    const int count = length(phase.steps);
    if (phase.last_grouped < begin) return count;
    const ColumnGroups& groups = *groups_of(phase.steps[phase.last_grouped]);
    const GridData& grid = *plan_.grid;
    const int slot_bytes = round_up(grid.rows(Place::faces) + program_.extra_rows, 8) * size_of(grid.real);
    const int slots = plan_.tuning.tile_bytes / slot_bytes / groups.size - spare_slots;
    if (!groups.are_elements() || slots < plan_.tuning.least_tile_slots) return count;
    // Strides that double and then halve find the end without looking far beyond it.
    int end = begin + 1, stride = 16;
    const auto advance = [&] {
      const int further = count - end < stride ? count : end + stride;
      const bool fits = end < count && most_live(phase.steps, begin, further) <= slots;
      if (fits) end = further;
      return fits;
    };
    while (advance()) stride *= 2;
    while ((stride /= 2) > 0) advance();
    if (end == count) return count;
    const std::vector<int> passing = count_passing(phase, begin, end);
    int best = none;
    for (int cut = end; cut > begin && (best == none || 2 * cut > begin + end); --cut) {
      if (phase.runs[cut] == cut && (best == none || passing[cut - begin] < passing[best - begin]))
        best = cut;
    }
    return best == none ? count : best;
  }

  FUSE_DETAIL_SETUP void add_in_parts(const std::vector<Step>& steps, const char* reason) {
    groups_in(steps, 0, length(steps));
    Phase phase{steps, find_runs(steps)};
    for (int index = 0; index < length(steps); ++index) {
      if (groups_of(steps[index]) != nullptr) phase.last_grouped = index;
      for_each_touch(steps[index], [&](int value) { phase.last_touches[value] = index; });
    }
    for (int begin = 0, end = 0; begin < length(steps); begin = end) {
      end = end_of_part(phase, begin);
      Kernel& kernel = plan_.kernels.emplace_back();
      kernel.split_reason = begin == 0 ? reason : "an element's values would not fit in the kernel before it";
      if (const ColumnGroups* groups = groups_in(steps, begin, end)) kernel.groups = *groups;
      for (int index = begin; index < end; ++index) kernel.steps.push_back(steps[index]);
    }
  }

  Plan& plan_;
  const Program& program_;
};

}  // namespace fuse::detail
