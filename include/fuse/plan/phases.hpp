// Splits work that needs different tiles.
//
// A derivative needs a tile of whole elements, and DSS one of whole nodes, so a program alternates between
// two kinds of phase. It gets as few phases as its longest chain allows. The steps that suit either kind go
// where the fewest bytes pass through memory, which is a minimum cut.
#pragma once

#include <cstdint>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/expr/tree.hpp>
#include <fuse/plan/address_table.hpp>
#include <fuse/plan/kernel.hpp>
#include <fuse/plan/min_cut.hpp>

namespace fuse::detail {

/// For each step, the first step of the run that must stay in one kernel with it: a loop, with the copies
/// into and out of its variables.
FUSE_DETAIL_SETUP List<int> find_runs(const List<Step>& steps) {
  List<int> runs(steps.size());
  for (int index = 0; index < steps.size(); ++index) {
    runs[index] = index;
    if (steps[index].kind != StepKind::copy) continue;
    for (const int first = index; index + 1 < steps.size() && steps[index + 1].unit == steps[first].unit;)
      runs[++index] = first;
  }
  return runs;
}

/// In proportion to the bytes that a value takes in memory.
inline std::int64_t weight_in_memory(const PlaneShape& shape) {
  return shape.profile ? 0 : std::int64_t{shape.place == Place::surface ? 1 : 64} * (shape.points + 1);
}

class Phases {
 public:
  FUSE_DETAIL_SETUP static List<Kernel> of(const Program& program, List<Step>& steps) {
    Phases phases(program, steps);
    const int with_elements = phases.count_back(Need::elements),
              without = phases.count_back(Need::no_elements);
    const Need last = with_elements < without ? Need::elements : Need::no_elements;
    List<Kernel> kernels(phases.count_back(last));
    for (int phase = 0; phase < kernels.size(); ++phase) {
      const int left = kernels.size() - 1 - phase;
      phases.fill(phase, left, left % 2 == 0 ? last : other(last));
    }
    for (int index = 0; index < steps.size(); ++index) {
      // By the time of a later kernel, the plane may no longer hold what a mask chose.
      if (steps[index].kind == StepKind::choose && kernels.size() > 1) steps[index].plane = nullptr;
      kernels[phases.tasks_[phases.runs_[index]].phase].steps.add(std::move(steps[index]));
    }
    return kernels;
  }

 private:
  enum class Need : std::uint8_t { any, elements, no_elements };

  /// A run of steps, under the index of its first.
  struct Task {
    Need need = Need::any;
    List<int> earlier;
    /// How many phases must follow its own.
    int before_end = 0;
    int phase = none;
    int node = none;
  };

  struct Use {
    int maker = none;
    List<int> readers;
  };

  static Need other(Need need) { return need == Need::elements ? Need::no_elements : Need::elements; }

  FUSE_DETAIL_SETUP Phases(const Program& program, const List<Step>& steps)
      : program_(program), runs_(find_runs(steps)), tasks_(steps.size()), uses_(program.values.size()) {
    AddressTable planes;
    List<int> last_movers;
    for (int index = 0; index < steps.size(); ++index) {
      const Step& step = steps[index];
      const int run = runs_[index];
      Task& task = tasks_[run];
      program.for_each_read(step, [&](int value) {
        // An extra axis takes more threads than an element's columns can have.
        if (program.points_of(value) != 0) task.need = Need::no_elements;
        if (uses_[value].maker == run) return;
        uses_[value].readers.add(run);
        if (uses_[value].maker != none) task.earlier.add(uses_[value].maker);
      });
      for (const int output : step.outputs) uses_[output].maker = run;
      if (step.stage != nullptr && step.stage->tree->points != 0) task.need = Need::no_elements;
      if (const ColumnGroups* groups = groups_of(step))
        task.need = groups->are_elements() ? Need::elements : Need::no_elements;
      if (step.plane == nullptr || step.kind == StepKind::choose) continue;
      if (step.plane->shape.points != 0) task.need = Need::no_elements;
      int& last_mover = planes.item(last_movers, step.plane);
      if (last_mover != 0 && last_mover - 1 != run) task.earlier.add(last_mover - 1);
      last_mover = run + 1;
    }
  }

  /// Puts each task as late as it can go, and returns how many phases that takes.
  FUSE_DETAIL_SETUP int count_back(Need last) {
    for (Task& task : tasks_) task.before_end = 0;
    int count = 1;
    for (int index = tasks_.size(); index-- > 0;) {
      Task& task = tasks_[index];
      if (task.need == (task.before_end % 2 == 0 ? other(last) : last)) ++task.before_end;
      for (const int earlier : task.earlier)
        tasks_[earlier].before_end = largest(tasks_[earlier].before_end, task.before_end);
      count = largest(count, task.before_end + 1);
    }
    return count;
  }

  /// This phase is on the source's side of the cut, and all later ones on the sink's.
  FUSE_DETAIL_SETUP void fill(int phase, int left, Need kind) {
    MinCut cut;
    for (Task& task : tasks_) {
      if (task.phase != none) continue;
      task.node = cut.add_node();
      if (task.before_end == left) cut.add_edge(MinCut::source, task.node, MinCut::never_cut);
      if (task.need == other(kind)) cut.add_edge(task.node, MinCut::sink, MinCut::never_cut);
      for (const int earlier : task.earlier) {
        if (tasks_[earlier].phase == none) cut.add_edge(task.node, tasks_[earlier].node, MinCut::never_cut);
      }
    }
    for (int value = 0; value < uses_.size(); ++value)
      add_traffic(cut, uses_[value], weight_in_memory(program_.values[value].shape));
    cut.solve();
    for (Task& task : tasks_) {
      if (task.phase == none && cut.with_source(task.node)) task.phase = phase;
    }
  }

  /// A value in memory is loaded on each side that reads it. A new one that crosses is stored and loaded.
  FUSE_DETAIL_SETUP void add_traffic(MinCut& cut, const Use& use, std::int64_t weight) const {
    const bool in_memory = use.maker == none || tasks_[use.maker].phase != none;
    int later = none, now = none;
    for (const int reader : use.readers) {
      if (tasks_[reader].phase != none) continue;
      if (later == none) {
        later = cut.add_node();
        now = cut.add_node();
        cut.add_edge(in_memory ? MinCut::source : tasks_[use.maker].node, later,
                     in_memory ? weight : 2 * weight);
        if (in_memory) cut.add_edge(now, MinCut::sink, weight);
      }
      cut.add_edge(later, tasks_[reader].node, MinCut::never_cut);
      cut.add_edge(tasks_[reader].node, now, MinCut::never_cut);
    }
  }

  const Program& program_;
  List<int> runs_;
  List<Task> tasks_;
  List<Use> uses_;
};

}  // namespace fuse::detail
