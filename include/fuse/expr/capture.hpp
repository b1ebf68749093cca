// The data of an expression: its fields, numbers and stages, in the order of its tree's leaves.
#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <new>
#include <utility>

#include <fuse/core/counted.hpp>
#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/grid/extra_axis.hpp>
#include <fuse/grid/grid_data.hpp>

namespace fuse::detail {

struct StageNode;

/// What one slot of a stage reads: an array, or else one of another stage's scalars.
struct Input {
  const ScalarArray* array = nullptr;
  const StageNode* stage = nullptr;
  int scalar = 0;
};

/// The leaves of a tree, in order: its own, then those of its parts. Building on a piece never copies it. Its
/// inputs, parts and constants follow it in one block of memory.
struct CaptureNode : Counted {
  /// Its own, or one that lives as long as its parts or its owner do: counting a grid's users is dear.
  const GridPointer& grid;
  GridPointer own_grid;
  /// Keeps its inputs alive.
  std::shared_ptr<const void> owner;
  int input_count;
  int part_count;
  int constant_bytes;
  /// The cost of the tree, by which `explain` tells what is worth a mention.
  int cost = 0;
  /// The length of its extra axis, or 0.
  int points = 0;

  /// The caller fills it, and then gives it to a `Capture`.
  __attribute__((noinline)) static CaptureNode& make(const GridPointer& grid, int inputs, int parts, int constants,
                                               bool owns_grid = false) {
    return *new (SmallBlocks::take(bytes(inputs, parts, constants)))
        CaptureNode(grid, inputs, parts, constants, owns_grid);
  }

  [[nodiscard]] Input* inputs() const { return reinterpret_cast<Input*>(const_cast<CaptureNode*>(this) + 1); }
  [[nodiscard]] Capture* parts() const { return reinterpret_cast<Capture*>(inputs() + input_count); }
  [[nodiscard]] std::byte* constants() const { return reinterpret_cast<std::byte*>(parts() + part_count); }

  FUSE_DETAIL_HOT void gather(List<Input>& all_inputs, List<std::byte>& all_constants) const {
    for (int input = 0; input < input_count; ++input) all_inputs.add(inputs()[input]);
    if (constant_bytes != 0) all_constants.append(constants(), constant_bytes);
    for (int part = 0; part < part_count; ++part) parts()[part]->gather(all_inputs, all_constants);
  }

  [[nodiscard]] List<Input> all_inputs() const {
    List<Input> found;
    List<std::byte> unused;
    gather(found, unused);
    return found;
  }

 private:
  CaptureNode(const GridPointer& on, int inputs, int parts, int constants, bool owns_grid)
      : grid(owns_grid ? own_grid : on), input_count(inputs), part_count(parts), constant_bytes(constants) {
    destroy = &release;
    if (owns_grid) own_grid = on;
  }

  static std::size_t bytes(int inputs, int parts, int constants) {
    return sizeof(CaptureNode) + inputs * sizeof(Input) + parts * sizeof(Capture) + constants;
  }

  static void release(const Counted* counted) noexcept {
    auto* piece = const_cast<CaptureNode*>(static_cast<const CaptureNode*>(counted));
    const std::size_t size = bytes(piece->input_count, piece->part_count, piece->constant_bytes);
    for (int part = 0; part < piece->part_count; ++part) piece->parts()[part].~Capture();
    piece->~CaptureNode();
    SmallBlocks::give_back(piece, size);
  }
};

/// The grid of a number.
inline const GridPointer no_grid;

FUSE_DETAIL_SETUP Capture capture_nothing(const GridPointer& grid, int points = 0) {
  CaptureNode& piece = CaptureNode::make(grid, 0, 0, 0, true);
  piece.points = points;
  return Capture(&piece);
}

/// A table's view has a grid and an owner.
FUSE_DETAIL_SETUP Capture capture_constant(const void* value, std::size_t size, int padded_size,
                                           const GridPointer& grid, std::shared_ptr<const void> owner) {
  CaptureNode& piece = CaptureNode::make(grid, 0, 0, padded_size);
  piece.owner = std::move(owner);
  if (padded_size != 0) {
    std::memset(piece.constants() + padded_size - 8, 0, 8);
    std::memcpy(piece.constants(), value, size);
  }
  return Capture(&piece);
}

FUSE_DETAIL_SETUP Capture capture_constant(const void* value, std::size_t size, int padded_size) {
  return capture_constant(value, size, padded_size, no_grid, nullptr);
}

FUSE_DETAIL_SETUP Capture capture_field(const FieldPointer& field) {
  CaptureNode& piece = CaptureNode::make(field->grid, field->arrays.size(), 0, 0);
  piece.owner = field;
  piece.points = field->front().shape.points;
  for (int scalar = 0; scalar < piece.input_count; ++scalar)
    piece.inputs()[scalar] = {.array = field->arrays[scalar].get()};
  return Capture(&piece);
}

/// An array that the grid keeps.
FUSE_DETAIL_SETUP Capture capture_array(const GridPointer& grid, const ScalarArray* array) {
  CaptureNode& piece = CaptureNode::make(grid, 1, 0, 0, true);
  piece.inputs()[0] = {.array = array};
  return Capture(&piece);
}

FUSE_DETAIL_SETUP Capture capture_term(const GridPointer& grid, Place place, Term term) {
  return capture_array(grid, grid->term(place, term).get());
}

/// Throws if the parts lie on different grids.
FUSE_DETAIL_HOT Capture capture_parts(std::initializer_list<const Capture*> parts, int cost) {
  // Most nodes with one child only change how it is seen, and need no piece of their own.
  if (parts.size() == 1 && cost <= (**parts.begin())->cost + 2) return **parts.begin();
  const GridPointer* grid = &no_grid;
  int points = 0;
  for (const Capture* part : parts) {
    const CaptureNode& next = **part;
    if (next.grid && next.grid != *grid) grid = *grid ? &common_grid(*grid, next.grid) : &next.grid;
    if (next.points != 0) points = common_points(points, next.points);
  }
  CaptureNode& piece = CaptureNode::make(*grid, 0, static_cast<int>(parts.size()), 0);
  piece.cost = cost;
  piece.points = points;
  Capture* next = piece.parts();
  for (const Capture* part : parts) new (next++) Capture(*part);
  return Capture(&piece);
}

/// `count` of the inputs of `whole`.
FUSE_DETAIL_SETUP Capture capture_some(const Capture& whole, int first, int count) try {
  const List<Input> inputs = whole->all_inputs();
  auto owner = std::make_shared<Capture>(whole);
  CaptureNode& piece = CaptureNode::make(whole->grid, count, 0, 0);
  piece.owner = std::move(owner);
  piece.points = whole->points;
  for (int index = 0; index < count; ++index) piece.inputs()[index] = inputs[first + index];
  return Capture(&piece);
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// The leaves of `whole`, as they are seen from another grid.
FUSE_DETAIL_SETUP Capture capture_on(const GridPointer& grid, const Capture& whole) {
  CaptureNode& piece = CaptureNode::make(grid, 0, 1, 0, true);
  piece.cost = whole->cost;
  piece.points = whole->points;
  new (piece.parts()) Capture(whole);
  return Capture(&piece);
}

}  // namespace fuse::detail
