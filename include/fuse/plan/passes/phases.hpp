// Splits work that needs different tiles.
//
// A derivative needs a tile of whole elements, and DSS needs a tile with all the copies of a node. A program
// therefore alternates between two kinds of phase, and gets as few phases as its longest chain of steps
// allows. The steps that suit either kind go where the fewest bytes pass through memory, which is found as a
// minimum cut.
#pragma once

#include <cstdint>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/plan/kernel.hpp>
#include <fuse/plan/passes/min_cut.hpp>

namespace fuse::detail {

/// A run is a stretch of steps that must stay in one kernel: a loop, with the copies into and out of its
/// variables. Returns the first step of each step's run.
FUSE_DETAIL_SETUP std::vector<int> find_runs(const std::vector<Step>& steps) {
  std::vector<int> runs(length(steps));
  for (int index = 0; index < length(steps); ++index) {
    runs[index] = index;
    if (steps[index].kind != StepKind::copy) continue;
    for (const int first = index;
         index + 1 < length(steps) && steps[index + 1].unfused_kernel == steps[first].unfused_kernel;)
      runs[++index] = first;
  }
  return runs;
}

/// A number that is roughly proportional to the bytes that a value takes in memory.
inline std::int64_t weight_in_memory(const ArrayShape& shape) {
  return shape.profile ? 0 : std::int64_t{shape.place == Place::surface ? 1 : 64} * (shape.points + 1);
}

class Phases {
 public:
  FUSE_DETAIL_SETUP static std::vector<Kernel> of(const Program& program, std::vector<Step>& steps) {
    Phases phases(program, steps);
    const int with_elements = phases.count_back(Need::elements),
              without = phases.count_back(Need::no_elements);
    const Need last = with_elements < without ? Need::elements : Need::no_elements;
    std::vector<Kernel> kernels(phases.count_back(last));
    for (int phase = 0; phase < length(kernels); ++phase) {
      const int left = length(kernels) - 1 - phase;
      phases.fill(phase, left, left % 2 == 0 ? last : other(last));
    }
    for (int index = 0; index < length(steps); ++index) {
      // By the time of a later kernel, the array may no longer hold what a mask chose.
      if (steps[index].kind == StepKind::choose && length(kernels) > 1) steps[index].array = nullptr;
      kernels[phases.tasks_[phases.runs_[index]].phase].steps.push_back(std::move(steps[index]));
    }
    return kernels;
  }

 private:
  enum class Need : std::uint8_t { any, elements, no_elements };

  /// A run of steps. It is kept at the index of its first step.
  struct Task {
    Need need = Need::any;
    std::vector<int> earlier;
    std::vector<int> later;
    /// The values that the task reads from other tasks, and those that it makes, as indices into `uses_`.
    std::vector<int> reads;
    std::vector<int> makes;
    /// How many phases must follow its own.
    int before_end = 0;
    /// How many of `earlier` have no phase, and are not candidates for the one being filled.
    int waits_for = 0;
    int phase = none;
    int node = none;
  };

  struct Use {
    std::int64_t weight = 0;
    int maker = none;
    int last_reader = none;
    /// How many of its readers have no phase, and are not candidates for the one being filled.
    int readers_left = 0;
    /// The last phase whose graph has this value, and the value's two nodes in that graph. `later` is on the
    /// sink's side if a later phase reads the value, and `now` is on the source's side if this phase does.
    int cut = none;
    int later = none;
    int now = none;
  };

  static Need other(Need need) { return need == Need::elements ? Need::no_elements : Need::elements; }

  FUSE_DETAIL_SETUP Phases(const Program& program, const std::vector<Step>& steps)
      : runs_(find_runs(steps)), tasks_(length(steps)) {
    IndexMap arrays, values;
    std::vector<int> last_movers;
    for (int index = 0; index < length(steps); ++index) {
      const Step& step = steps[index];
      const int run = runs_[index];
      Task& task = tasks_[run];
      program.for_each_read(step, [&](int value) {
        // An extra axis takes more threads than an element's columns can have.
        if (program.points_of(value) != 0) task.need = Need::no_elements;
        Use& use = values.item(uses_, value);
        if (use.maker == run || std::exchange(use.last_reader, run) == run) return;
        use.weight = weight_in_memory(program.values[value].shape);
        ++use.readers_left;
        task.reads.push_back(values.find(value));
        if (use.maker != none) order(use.maker, run);
      });
      for (const int output : step.outputs) {
        values.item(uses_, output).maker = run;
        task.makes.push_back(values.find(output));
      }
      if (step.stage != nullptr && step.stage->tree->points != 0) task.need = Need::no_elements;
      if (const ColumnGroups* groups = groups_of(step))
        task.need = groups->are_elements() ? Need::elements : Need::no_elements;
      if (step.array == nullptr || step.kind == StepKind::choose) continue;
      if (step.array->shape.points != 0) task.need = Need::no_elements;
      int& last_mover = arrays.item(last_movers, step.array);
      if (last_mover != 0 && last_mover - 1 != run) order(last_mover - 1, run);
      last_mover = run + 1;
    }
    for (int index = 0; index < length(tasks_); ++index) {
      if (runs_[index] == index && tasks_[index].waits_for == 0) ready_.push_back(index);
    }
  }

  void order(int first, int second) {
    tasks_[first].later.push_back(second);
    tasks_[second].earlier.push_back(first);
    ++tasks_[second].waits_for;
  }

  /// Puts each task as late as it can go, and returns how many phases that takes.
  FUSE_DETAIL_SETUP int count_back(Need last) {
    for (Task& task : tasks_) task.before_end = 0;
    int count = 1;
    for (int index = length(tasks_); index-- > 0;) {
      Task& task = tasks_[index];
      if (task.need == (task.before_end % 2 == 0 ? other(last) : last)) ++task.before_end;
      for (const int earlier : task.earlier)
        tasks_[earlier].before_end = largest(tasks_[earlier].before_end, task.before_end);
      count = largest(count, task.before_end + 1);
    }
    return count;
  }

  /// Takes the tasks that can run in a phase of this kind, given that all their unplaced predecessors do too.
  /// It looks at no other task, since a long call has many phases.
  FUSE_DETAIL_SETUP std::vector<int> take_candidates(Need kind) {
    std::vector<int> candidates, pending = std::move(ready_);
    while (!pending.empty()) {
      const int index = take_last(pending);
      const Task& task = tasks_[index];
      (task.need == other(kind) ? ready_ : candidates).push_back(index);
      if (task.need == other(kind)) continue;
      for (const int use : task.reads) --uses_[use].readers_left;
      for (const int later : task.later) {
        if (--tasks_[later].waits_for == 0) pending.push_back(later);
      }
    }
    return candidates;
  }

  /// Chooses the tasks of a phase. That phase is on the source's side of the cut, and all later ones are on
  /// the sink's.
  FUSE_DETAIL_SETUP void fill(int phase, int left, Need kind) {
    const std::vector<int> candidates = take_candidates(kind);
    MinCut cut;
    for (const int index : candidates) tasks_[index].node = cut.add_node();
    for (const int index : candidates) {
      const Task& task = tasks_[index];
      if (task.before_end == left) cut.add_edge(MinCut::source, task.node, MinCut::never_cut);
      for (const int earlier : task.earlier) {
        if (tasks_[earlier].phase == none) cut.add_edge(task.node, tasks_[earlier].node, MinCut::never_cut);
      }
      for (const int made : task.makes) add_traffic(cut, uses_[made], phase);
      for (const int read : task.reads) {
        add_traffic(cut, uses_[read], phase);
        cut.add_edge(uses_[read].later, task.node, MinCut::never_cut);
        cut.add_edge(task.node, uses_[read].now, MinCut::never_cut);
      }
    }
    cut.solve();

    for (const int index : candidates) {
      Task& task = tasks_[index];
      if (cut.with_source(task.node)) {
        task.phase = phase;
        continue;
      }
      for (const int use : task.reads) ++uses_[use].readers_left;
      for (const int later : task.later) ++tasks_[later].waits_for;
    }
    std::vector<int> waiting = std::move(ready_);
    append(waiting, candidates);
    for (const int index : waiting) {
      if (tasks_[index].phase == none && tasks_[index].waits_for == 0) ready_.push_back(index);
    }
  }

  /// Adds the cost of a value to the graph. A value in memory is loaded on each side that reads it, and a new
  /// value that crosses the cut is stored and loaded.
  FUSE_DETAIL_SETUP void add_traffic(MinCut& cut, Use& use, int phase) const {
    if (std::exchange(use.cut, phase) == phase) return;
    const bool in_memory = use.maker == none || tasks_[use.maker].phase != none;
    use.later = cut.add_node();
    use.now = cut.add_node();
    cut.add_edge(in_memory ? MinCut::source : tasks_[use.maker].node, use.later,
                 in_memory ? use.weight : 2 * use.weight);
    if (in_memory) cut.add_edge(use.now, MinCut::sink, use.weight);
    if (use.readers_left > 0) cut.add_edge(use.later, MinCut::sink, MinCut::never_cut);
  }

  std::vector<int> runs_;
  std::vector<Task> tasks_;
  std::vector<Use> uses_;
  /// The tasks that have no phase yet, but whose predecessors all have one.
  std::vector<int> ready_;
};

}  // namespace fuse::detail
