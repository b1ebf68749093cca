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

/// The leaves of a tree, in order: its own, then those of its parts. Building on a node never copies it. Its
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
  static CaptureNode& make(const GridPointer& grid, int inputs, int parts, int constants,
                           bool owns_grid = false);

  [[nodiscard]] Input* inputs() const { return reinterpret_cast<Input*>(const_cast<CaptureNode*>(this) + 1); }
  [[nodiscard]] Capture* parts() const { return reinterpret_cast<Capture*>(inputs() + input_count); }
  [[nodiscard]] std::byte* constants() const { return reinterpret_cast<std::byte*>(parts() + part_count); }

  void gather(List<Input>& all_inputs, List<std::byte>& all_constants) const;

  [[nodiscard]] List<Input> all_inputs() const;

 private:
  CaptureNode(const GridPointer& on, int inputs, int parts, int constants, bool owns_grid)
      : grid(owns_grid ? own_grid : on), input_count(inputs), part_count(parts), constant_bytes(constants) {
    destroy = &release;
    if (owns_grid) own_grid = on;
  }

  static std::size_t bytes(int inputs, int parts, int constants) {
    return sizeof(CaptureNode) + inputs * sizeof(Input) + parts * sizeof(Capture) + constants;
  }

  static void release(const Counted* counted) noexcept;
};

/// The grid of a number.
inline const GridPointer no_grid;

Capture capture_nothing(const GridPointer& grid, int points = 0);

/// A table's view has a grid and an owner.
Capture capture_constant(const void* value, std::size_t size, int padded_size, const GridPointer& grid,
                         std::shared_ptr<const void> owner);

Capture capture_constant(const void* value, std::size_t size, int padded_size);

Capture capture_field(const FieldPointer& field);

/// An array that the grid keeps.
Capture capture_array(const GridPointer& grid, const ScalarArray* array);

Capture capture_term(const GridPointer& grid, Place place, Term term);

/// Throws if the parts lie on different grids.
Capture capture_parts(std::initializer_list<const Capture*> parts, int cost);

/// `count` of the inputs of `whole`.
Capture capture_some(const Capture& whole, int first, int count);

/// The leaves of `whole`, as they are seen from another grid.
Capture capture_on(const GridPointer& grid, const Capture& whole);

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/expr/capture.ipp>
#endif
