// The definitions of statement_node.hpp.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include <fuse/expr/statement_node.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE StatementPointer make_assignment(const FieldPointer& target, const Capture& value) try {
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

FUSE_DETAIL_ONCE StatementPointer make_scatter(const FieldPointer& target, const Capture& point,
                                               const Capture& value) try {
  auto node = std::make_shared<StatementNode>(*make_assignment(target, value));
  node->kind = StatementNode::Kind::scatter;
  node->point = point;
  return node;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE StatementPointer make_requirement(const Capture& condition, std::string message,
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

FUSE_DETAIL_ONCE StatementPointer with_shortcut(const StatementNode& group, Shortcut shortcut) try {
  auto node = std::make_shared<StatementNode>(group);
  node->shortcut = std::make_shared<Shortcut>(std::move(shortcut));
  return node;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE StatementPointer make_group(StatementNode::Kind kind, std::vector<StatementPointer> children,
                                             const Capture* condition, const Capture* proceed) try {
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
