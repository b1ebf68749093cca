// The definitions of capture.hpp.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include <fuse/core/small_blocks.hpp>
#include <fuse/expr/capture.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE CaptureNode& CaptureNode::make(const GridPointer& grid, int inputs, int parts, int constants,
                                                bool owns_grid) {
  void* memory = SmallBlocks::take(bytes(inputs, parts, constants));
  return *new (memory) CaptureNode(grid, inputs, parts, constants, owns_grid);
}

FUSE_DETAIL_ONCE void CaptureNode::copy_leaves(Input*& to_inputs, std::byte*& to_constants) const {
  for (int input = 0; input < input_count; ++input) *to_inputs++ = inputs()[input];
  to_constants = std::copy_n(constants(), constant_bytes, to_constants);
  for (int part = 0; part < part_count; ++part) parts()[part]->copy_leaves(to_inputs, to_constants);
}

FUSE_DETAIL_ONCE void CaptureNode::gather(std::vector<Input>& all_inputs,
                                          std::vector<std::byte>& all_constants) const {
  all_inputs.resize(all_inputs.size() + all_input_count);
  all_constants.resize(all_constants.size() + all_constant_bytes);
  Input* to_inputs = all_inputs.data() + all_inputs.size() - all_input_count;
  std::byte* to_constants = all_constants.data() + all_constants.size() - all_constant_bytes;
  copy_leaves(to_inputs, to_constants);
}

FUSE_DETAIL_ONCE std::vector<Input> CaptureNode::all_inputs() const try {
  std::vector<Input> found;
  std::vector<std::byte> unused;
  gather(found, unused);
  return found;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void CaptureNode::release(const Counted* counted) noexcept {
  auto* node = const_cast<CaptureNode*>(static_cast<const CaptureNode*>(counted));
  const std::size_t size = bytes(node->input_count, node->part_count, node->constant_bytes);
  for (int part = 0; part < node->part_count; ++part) node->parts()[part].~Capture();
  node->~CaptureNode();
  SmallBlocks::give_back(node, size);
}

FUSE_DETAIL_ONCE Capture capture_nothing(const GridPointer& grid, int points) {
  CaptureNode& node = CaptureNode::make(grid, 0, 0, 0, true);
  node.points = points;
  return Capture(&node);
}

FUSE_DETAIL_ONCE Capture capture_constant(const void* value, std::size_t size, int padded_size,
                                          const GridPointer& grid, std::shared_ptr<const void> owner) {
  CaptureNode& node = CaptureNode::make(grid, 0, 0, padded_size);
  node.owner = std::move(owner);
  if (padded_size != 0) {
    std::memset(node.constants() + padded_size - 8, 0, 8);
    std::memcpy(node.constants(), value, size);
  }
  return Capture(&node);
}

FUSE_DETAIL_ONCE Capture capture_constant(const void* value, std::size_t size, int padded_size) {
  return capture_constant(value, size, padded_size, no_grid, nullptr);
}

FUSE_DETAIL_ONCE Capture capture_field(const FieldPointer& field) {
  CaptureNode& node = CaptureNode::make(field->grid, length(field->arrays), 0, 0);
  node.owner = field;
  node.points = field->front().shape.points;
  for (int scalar = 0; scalar < node.input_count; ++scalar)
    node.inputs()[scalar] = {.array = field->arrays[scalar].get()};
  return Capture(&node);
}

FUSE_DETAIL_ONCE Capture capture_array(const GridPointer& grid, const ScalarArray* array) {
  CaptureNode& node = CaptureNode::make(grid, 1, 0, 0, true);
  node.inputs()[0] = {.array = array};
  return Capture(&node);
}

FUSE_DETAIL_ONCE Capture capture_term(const GridPointer& grid, Place place, Term term) {
  return capture_array(grid, grid->term(place, term).get());
}

/// `capture_of` gives the capture that an item of `parts` stands for.
template <class Parts, class CaptureOf>
Capture join_captures(const Parts& parts, int cost, const CaptureOf& capture_of) {
  const GridPointer* grid = &no_grid;
  // A part that holds nothing, as that of a rule does, need not be kept.
  const auto holds_something = [](const CaptureNode& part) {
    return part.all_input_count > 0 || part.all_constant_bytes > 0 || part.grid;
  };
  int points = 0, kept = 0;
  for (const auto& part : parts) {
    const CaptureNode& next = *capture_of(part);
    kept += holds_something(next) ? 1 : 0;
    if (next.grid && next.grid != *grid) grid = *grid ? &common_grid(*grid, next.grid) : &next.grid;
    if (next.points != 0) points = common_points(points, next.points);
  }
  CaptureNode& node = CaptureNode::make(*grid, 0, kept, 0);
  node.cost = cost;
  node.points = points;
  Capture* next = node.parts();
  for (const auto& part : parts) {
    const Capture& capture = capture_of(part);
    if (holds_something(*capture)) new (next++) Capture(capture);
    node.all_input_count += capture->all_input_count;
    node.all_constant_bytes += capture->all_constant_bytes;
  }
  return Capture(&node);
}

FUSE_DETAIL_ONCE Capture capture_parts(std::initializer_list<const Capture*> parts, int cost) {
  // A cheap operation on one operand has the same leaves as its operand, and so shares the operand's node.
  if (length(parts) == 1 && cost <= (**parts.begin())->cost + 2) return **parts.begin();
  return join_captures(parts, cost, [](const Capture* part) -> const Capture& { return *part; });
}

FUSE_DETAIL_ONCE Capture capture_list(const std::vector<Capture>& parts) {
  return join_captures(parts, 0, [](const Capture& part) -> const Capture& { return part; });
}

FUSE_DETAIL_ONCE Capture capture_some(const Capture& whole, int first, int count) try {
  if (whole->part_count == 0) {
    CaptureNode& node = CaptureNode::make(whole->grid, count, 0, 0, true);
    node.owner = whole->owner;
    node.points = whole->points;
    std::copy_n(whole->inputs() + first, count, node.inputs());
    return Capture(&node);
  }
  const std::vector<Input> inputs = whole->all_inputs();
  auto owner = std::make_shared<Capture>(whole);
  CaptureNode& node = CaptureNode::make(whole->grid, count, 0, 0);
  node.owner = std::move(owner);
  node.points = whole->points;
  for (int index = 0; index < count; ++index) node.inputs()[index] = inputs[first + index];
  return Capture(&node);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE Capture capture_on(const GridPointer& grid, const Capture& whole) {
  CaptureNode& node = CaptureNode::make(grid, 0, 1, 0, true);
  node.cost = whole->cost;
  node.points = whole->points;
  node.all_input_count = whole->all_input_count;
  node.all_constant_bytes = whole->all_constant_bytes;
  new (node.parts()) Capture(whole);
  return Capture(&node);
}

}  // namespace fuse::detail
