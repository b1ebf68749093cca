// The definitions of graph.hpp.
#pragma once

#include <forward_list>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include <fuse/expr/graph.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE StageNode::~StageNode() {
  static thread_local std::vector<Capture>* pending = nullptr;
  std::vector<Capture> queue;
  try {
    (pending != nullptr ? *pending : queue).push_back(std::move(tree));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the tree is then freed at once
  }
  if (pending != nullptr) return;
  pending = &queue;
  while (!queue.empty()) take_last(queue);
  pending = nullptr;
}

FUSE_DETAIL_ONCE const std::vector<ArrayShape>& lasting_shapes(const std::vector<ArrayShape>& shapes) try {
  // These are never destroyed, since the destructor of a static object may still need them.
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::forward_list<std::vector<ArrayShape>>;
  const std::scoped_lock lock(mutex);
  for (const std::vector<ArrayShape>& list : known) {
    if (list == shapes) return list;
  }
  return known.emplace_front(shapes);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE Capture capture_stage(const Capture& tree, const StageKind& kind, StageReason reason,
                                       const char* name) try {
  auto stage = std::make_shared<StageNode>();
  stage->kind = kind;
  stage->reason = reason;
  stage->name = name;
  stage->tree = tree;
  tree->gather(stage->inputs, stage->constants);
  if (stage->ranged()) tree->grid->overlay.range->gather(stage->inputs, stage->constants);
  CaptureNode& node = CaptureNode::make(tree->grid, length(*kind.outputs), 0, 0);
  node.points = (*kind.outputs)[0].points == 0 ? 0 : tree->points;
  for (int scalar = 0; scalar < node.input_count; ++scalar)
    node.inputs()[scalar] = {.stage = stage.get(), .scalar = scalar};
  node.owner = std::move(stage);
  return Capture(&node);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
