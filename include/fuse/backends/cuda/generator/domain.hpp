// Where a step of an outline computes, and how it reads its inputs.
#pragma once

#include <algorithm>
#include <cstdint>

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
  if (step.stage->form == StageForm::levels) return like(value, width);
  // A sweep can share a loop only where one thread takes all the levels.
  if (step.stage->form == StageForm::column || outline.unrolled || outline.team.lanes != width)
    return {Kind::column, width};
  return {Kind::levels, width, step.stage->swept == Place::faces ? step.faces : step.centers,
          step.stage->form == StageForm::levels_upward ? 1 : -1};
}

/// The last input of a stage that reads its peers is its own place among them.
inline bool reads_from_peers(const OutlineStep& step, int input) {
  return step.reads_peers && input + 1 < length(step.inputs);
}

/// On which sides of its own level a step reads an input.
struct Sides {
  bool below = false;
  bool above = false;

  [[nodiscard]] bool any() const { return below || above; }
};

inline Sides sides_read(const Outline& outline, const OutlineStep& step, int input) {
  const OutlineValue& value = outline.values[step.inputs[input]];
  if (reads_from_peers(step, input)) return {true, true};
  if (!value.has_levels()) return {};
  const Domain domain = domain_of(outline, step);
  // Values with and without an extra axis are dealt out to the lanes differently.
  if (domain.kind != Domain::Kind::levels || domain.width != value.width) return {true, true};
  if (step.stage == nullptr) return {};
  return {step.stage->reach.reads_below(input), step.stage->reach.reads_above(input)};
}

}  // namespace fuse::detail::generator
