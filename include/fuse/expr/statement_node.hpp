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
  /// What is assigned, required, tested by `when`, or counted down by a loop: a piece that only reads.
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

FUSE_DETAIL_SETUP StatementPointer make_assignment(const FieldPointer& target, const Capture& value) try {
  auto node = std::make_shared<StatementNode>();
  node->kind = StatementNode::Kind::assign;
  target->front().check_writable();
  node->grid = stored_grid(common_grid(target->grid, value->grid));
  node->range = target->grid->overlay.range;
  common_points(target->front().shape.points, value->points);
  node->value = value;
  node->target = target;
  return node;
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// `point` must lie within the target's axis.
FUSE_DETAIL_SETUP StatementPointer make_scatter(const FieldPointer& target, const Capture& point,
                                                const Capture& value) try {
  auto node = std::make_shared<StatementNode>(*make_assignment(target, value));
  node->kind = StatementNode::Kind::scatter;
  node->point = point;
  return node;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_SETUP StatementPointer make_requirement(const Capture& condition, std::string message,
                                                    int undefined_bottom, int undefined_top) try {
  auto node = std::make_shared<StatementNode>();
  node->kind = StatementNode::Kind::require;
  node->grid = stored_grid(condition->grid);
  node->range = condition->grid->overlay.range;
  node->value = condition;
  node->message = std::move(message);
  node->undefined_bottom = undefined_bottom;
  node->undefined_top = undefined_top;
  return node;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_SETUP StatementPointer make_group(StatementNode::Kind kind, List<StatementPointer> children,
                                              const Capture* condition = nullptr,
                                              const Capture* proceed = nullptr) try {
  auto node = std::make_shared<StatementNode>();
  node->kind = kind;
  if (condition != nullptr) {
    node->value = *condition;
    node->grid = stored_grid(node->value->grid);
  }
  if (proceed != nullptr) {
    node->proceed = *proceed;
    node->grid = common_grid(node->grid, stored_grid(node->proceed->grid));
  }
  for (const StatementPointer& child : children) {
    node->grid = common_grid(node->grid, child->grid);
    if (child->depth >= node->depth) node->depth = child->depth + 1;
  }
  if (node->depth > max_group_depth) {
    refuse({"groups of statements nest at most ", max_group_depth,
            " deep; pass a std::vector of statements to one group"});
  }
  node->children = std::move(children);
  return node;
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
