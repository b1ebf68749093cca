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
  ~StageNode();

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
Capture capture_stage(const Capture& tree, const StageKind& kind, StageReason reason, const char* name);

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/expr/graph.ipp>
#endif
