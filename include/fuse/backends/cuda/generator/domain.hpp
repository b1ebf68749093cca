// Where a step of an outline computes, and how it reads its inputs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <fuse/backends/cuda/generator/outline.hpp>

namespace fuse::detail::generator {

struct Domain {
  enum class Kind : std::uint8_t {
    /// The step computes one value for the column, or for each point of a chunk, in every lane.
    surface,
    /// It computes one level at a time.
    levels,
    /// It is a stage that runs in the whole column.
    column,
    /// It opens, tests or closes a loop.
    loop,
  };

  Kind kind = Kind::loop;
  int width = 1;
  int rows = 1;
  /// 1 if it must take the levels upward, -1 if downward, and otherwise 0.
  int direction = 0;

  /// The way that its loop goes.
  [[nodiscard]] int sense() const { return direction < 0 ? -1 : 1; }
};

/// A *pass* is one loop over the levels that several steps share, or else a single step. Barriers stand only
/// between passes.
struct Pass {
  Domain domain;
  int mask = none;
  std::vector<OutlineStep> steps;
};

inline bool opens_loop(StepKind kind) { return kind == StepKind::loop_start || kind == StepKind::axis_start; }
inline bool closes_loop(StepKind kind) { return kind == StepKind::loop_end || kind == StepKind::axis_end; }

inline Domain domain_of(const Outline& outline, const OutlineStep& step) {
  using Kind = Domain::Kind;
  const auto like = [](const OutlineValue& value, int width) {
    return Domain{value.has_levels() ? Kind::levels : Kind::surface, width, value.rows};
  };
  if (step.kind >= StepKind::loop_start) return {};
  if (step.array != none) {
    OutlineValue shape = outline.arrays[step.array].shape;
    // A temporary may have more rows than the value that it is given.
    if (step.kind == StepKind::store) shape.rows = std::min(shape.rows, outline.values[step.inputs[0]].rows);
    return like(shape, step.kind == StepKind::scatter ? 1 : shape.width);
  }
  const OutlineValue& value = outline.values[step.outputs.empty() ? step.inputs.back() : step.outputs[0]];
  if (step.stage == nullptr) return like(value, value.width);
  const int width = step.stage->width;
  if (step.sums_in_lane) return {Kind::column, width};
  if (step.stage->form == StageForm::levels) return like(value, width);
  // A sweep can share a loop only where one thread takes all the levels.
  if (step.stage->form == StageForm::column || outline.team.unrolled || outline.team.lanes != width)
    return {Kind::column, width};
  return {Kind::levels, width, step.stage->swept == Place::faces ? step.faces : step.centers,
          step.stage->form == StageForm::levels_upward ? 1 : -1};
}

/// Whether each thread goes through all the levels of such a loop, one after another.
inline bool takes_levels_in_order(const Outline& outline, const Domain& loop) {
  return loop.kind == Domain::Kind::levels && !outline.team.unrolled && outline.team.lanes == loop.width;
}

/// A thread that has a column to itself would use only a word of each sector that it touches in one of fuse's
/// own arrays. So it moves a *strip* of several levels at once, and holds that in registers.
inline bool has_strips(const Outline& outline, int number) {
  const OutlineArray& array = outline.arrays[number];
  return outline.team.lanes == 1 && !array.is_view && !array.shape.profile &&
         size_of(array.shape.type) <= outline.real_size;
}

/// The last input of a stage that reads its peers is its own place among them.
inline bool reads_from_peers(const OutlineStep& step, int input) {
  return step.reads_peers && input + 1 < length(step.inputs);
}

/// On which sides of its own level a step reads an input. kernel/reach.hpp describes the members.
struct Sides {
  bool below = false;
  bool above = false;
  bool far = false;
  bool at_ends = false;

  static Sides anywhere() { return {true, true, true}; }

  [[nodiscard]] bool any() const { return below || above; }
  [[nodiscard]] bool ahead(const Domain& loop) const { return loop.sense() > 0 ? above : below; }
  [[nodiscard]] bool behind(const Domain& loop) const { return loop.sense() > 0 ? below : above; }
};

inline Sides sides_read(const Outline& outline, const OutlineStep& step, int input) {
  const OutlineValue& value = outline.values[step.inputs[input]];
  if (reads_from_peers(step, input)) return Sides::anywhere();
  if (!value.has_levels()) return {};
  if (step.stage != nullptr && input >= 64) return Sides::anywhere();
  const SlotReach reach = step.stage != nullptr ? step.stage->reach : SlotReach{};
  const auto has = [&](SlotSet slots) { return (slots >> input % 64 & 1) != 0; };
  // A value from an earlier kernel may have spare rows above its top.
  if (has(reach.ends) && !step.ranged &&
      value.rows == (value.place == Place::faces ? step.faces : step.centers))
    return {true, true, true, true};
  const Domain domain = domain_of(outline, step);
  // Values with and without an extra axis are dealt out to the lanes differently.
  if (domain.kind != Domain::Kind::levels || domain.width != value.width) return Sides::anywhere();
  return {has(reach.below), has(reach.above), has(reach.far)};
}

}  // namespace fuse::detail::generator
