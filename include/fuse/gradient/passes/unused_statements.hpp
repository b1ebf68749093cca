// Drops the statements of a derivative whose results nobody reads. The planner would keep a loop, and a store
// with an extra axis.
#pragma once

#include <unordered_map>
#include <vector>

#include <fuse/gradient/passes/dependence.hpp>

namespace fuse::detail {

class UnusedStatements {
 public:
  FUSE_DETAIL_SETUP static StatementPointer drop(const StatementPointer& root, const StageMaker& maker) {
    UnusedStatements pass;
    pass.list(*root, nullptr, maker);
    while (!pass.pending_.empty()) pass.keep(take_last(pass.pending_));
    return pass.without_unused(root);
  }

 private:
  FUSE_DETAIL_SETUP void list(const StatementNode& node, const StatementNode* parent,
                              const StageMaker& maker) {
    parents_[&node] = parent;
    for (const StatementPointer& child : node.children) list(*child, &node, maker);
    if (node.target && maker.is_variable(&node.target->front())) {
      writers_[&node.target->front()].push_back(&node);
    } else if (node.target || node.kind == StatementNode::Kind::require) {
      pending_.push_back(&node);
    }
  }

  void need(const Inputs& values) {
    for (const Input& value : values) {
      if (auto writers = writers_.extract(value.array)) append(pending_, writers.mapped());
    }
  }

  FUSE_DETAIL_SETUP void keep(const StatementNode* node) {
    for (; node != nullptr && kept_.insert(node); node = parents_.at(node)) {
      for (const Capture* capture : {&node->value, &node->proceed, &node->range}) {
        if (!*capture) continue;
        const Inputs values = (*capture)->all_inputs();
        need(values);
        walk_stages(
            values, [&](const StageNode& stage) { return kept_.has(&stage); },
            [](const StageNode&, int) { return true; },
            [&](const StageNode& stage) {
              kept_.insert(&stage);
              need(stage.inputs);
            });
      }
    }
  }

  [[nodiscard]] FUSE_DETAIL_SETUP StatementPointer without_unused(const StatementPointer& node) const {
    if (node->children.empty()) return node;
    std::vector<StatementPointer> children;
    for (const StatementPointer& child : node->children) {
      if (kept_.has(child.get())) children.push_back(without_unused(child));
    }
    return make_group(node->kind, children, node->value ? &node->value : nullptr,
                      node->proceed ? &node->proceed : nullptr);
  }

  std::unordered_map<const StatementNode*, const StatementNode*> parents_;
  std::unordered_map<const ScalarArray*, std::vector<const StatementNode*>> writers_;
  std::vector<const StatementNode*> pending_;
  /// Both statements and stages.
  IndexMap kept_;
};

}  // namespace fuse::detail
