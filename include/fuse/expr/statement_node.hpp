// The data of statements: a tree on the host, with no templates in it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/expr/graph.hpp>

namespace fuse::detail {

struct StatementNode;
using StatementPointer = std::shared_ptr<const StatementNode>;

struct StatementNode {
  enum class Kind : std::uint8_t { assign, scatter, require, plain_list, together, in_order, when, loop };

  Kind kind = Kind::plain_list;
  /// The stored grid; null for an empty group.
  GridPointer grid;
  /// What is assigned, required, tested by `when`, or counted down by a loop: a capture that only reads.
  Capture value;
  /// What must hold for a loop to make another pass, or null.
  Capture proceed;
  /// For a scatter, the point of the target's extra axis that it writes.
  Capture point;
  /// The active levels to which an assignment or a requirement is confined, or null.
  Capture range;
  FieldPointer target;
  /// For `require`: what to say, and the end points that have no value to test.
  std::string message;
  int undefined_bottom = 0;
  int undefined_top = 0;
  List<StatementPointer> children;
  /// How many groups deep it goes.
  int depth = 0;
};

/// Groups are walked by recursion.
inline constexpr int max_group_depth = 1000;

StatementPointer make_assignment(const FieldPointer& target, const Capture& value);

/// `point` must lie within the target's axis.
StatementPointer make_scatter(const FieldPointer& target, const Capture& point, const Capture& value);

StatementPointer make_requirement(const Capture& condition, std::string message, int undefined_bottom,
                                  int undefined_top);

StatementPointer make_group(StatementNode::Kind kind, List<StatementPointer> children,
                            const Capture* condition = nullptr, const Capture* proceed = nullptr);

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/expr/statement_node.ipp>
#endif
