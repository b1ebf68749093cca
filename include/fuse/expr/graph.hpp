// The stages of expressions: an immutable graph on the host, with no templates in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/expr/capture.hpp>
#include <fuse/kernel/column_groups.hpp>

namespace fuse::detail {

/// Why a stage exists.
enum class StageReason : std::uint8_t {
  lazy,       // the user named it
  statement,  // the right side of an assignment
  increment,  // the same for += and -=, whose first inputs are the target
  helper,     // cut off by the library: a stencil's operand, a scan, a condition
};

/// What a stage's type says of it.
struct StageKind {
  const std::type_info* type;
  /// `points` is not 0 for those that have the stage's extra axis.
  const List<ArrayShape>* outputs;
  int cost;
  bool serial;
  int serial_lanes;
  int undefined_bottom;
  int undefined_top;
  /// What to report where its last output is false, or null if that is no condition.
  const char* failure;
  /// The columns whose slots it reads, or null if only its own.
  const ColumnGroups* groups;
};

/// One tree, cut off at its fields and at other stages. Its address is its identity.
struct StageNode {
  StageNode() = default;
  StageNode(const StageNode&) = delete;
  StageNode& operator=(const StageNode&) = delete;

  // A long chain of stages is let go in a loop, where recursion would overflow the stack.
  FUSE_DETAIL_SETUP ~StageNode() {
    static thread_local List<Capture>* pending = nullptr;
    List<Capture> queue;
    try {
      (pending != nullptr ? *pending : queue).add(std::move(tree));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without memory to queue it, it has gone at once
    }
    if (pending != nullptr) return;
    pending = &queue;
    while (!queue.empty()) queue.take_last();
    pending = nullptr;
  }

  StageKind kind{};
  StageReason reason = StageReason::helper;
  std::string name;
  List<Input> inputs;
  List<std::byte> constants;
  Capture tree;

  /// On a grid with active levels, its last two inputs are their range.
  [[nodiscard]] bool ranged() const { return tree->grid && tree->grid->overlay.range; }
};

/// Makes a stage of `tree`, and gives the capture that reads its result.
FUSE_DETAIL_SETUP Capture capture_stage(const Capture& tree, const StageKind& kind, StageReason reason,
                                        const char* name) try {
  auto stage = std::make_shared<StageNode>();
  stage->kind = kind;
  stage->reason = reason;
  stage->name = name;
  stage->tree = tree;
  tree->gather(stage->inputs, stage->constants);
  if (stage->ranged()) tree->grid->overlay.range->gather(stage->inputs, stage->constants);
  CaptureNode& piece = CaptureNode::make(tree->grid, kind.outputs->size(), 0, 0);
  piece.points = (*kind.outputs)[0].points == 0 ? 0 : tree->points;
  for (int scalar = 0; scalar < piece.input_count; ++scalar)
    piece.inputs()[scalar] = {.stage = stage.get(), .scalar = scalar};
  piece.owner = std::move(stage);
  return Capture(&piece);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
