// Captures, which hold the data of an expression: its fields, numbers and stages, in the order of its tree's
// leaves.
#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <new>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/counted.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/grid/extra_axis.hpp>
#include <fuse/grid/grid_data.hpp>

namespace fuse::detail {

struct StageNode;

/// What one input slot of a stage reads. That is either an array or one scalar of another stage's result.
struct Input {
  const ScalarArray* array = nullptr;
  const StageNode* stage = nullptr;
  int scalar = 0;
};

/// A node holds some inputs and constants of its own, and shares other nodes as its parts. The tree's leaves
/// are the node's own, followed by those of each part. The inputs, parts and constants lie behind the node,
/// in the same block of memory.
struct CaptureNode : Counted {
  /// This refers to `own_grid`, or to a pointer that the parts or the owner keep alive. Most nodes borrow it,
  /// because a copy would cost two atomic operations.
  const GridPointer& grid;
  GridPointer own_grid;
  /// Keeps the node's inputs alive.
  std::shared_ptr<const void> owner;
  int input_count;
  int part_count;
  int constant_bytes;
  /// The same two counts with those of all its parts.
  int all_input_count;
  int all_constant_bytes;
  /// The cost of the tree, by which `explain` tells what is worth a mention.
  int cost = 0;
  /// The length of its extra axis, or 0.
  int points = 0;

  /// Allocates a node. The caller fills in its inputs, parts and constants, and then hands it to a `Capture`.
  static CaptureNode& make(const GridPointer& grid, int inputs, int parts, int constants,
                           bool owns_grid = false);

  [[nodiscard]] Input* inputs() const { return reinterpret_cast<Input*>(const_cast<CaptureNode*>(this) + 1); }
  [[nodiscard]] Capture* parts() const { return reinterpret_cast<Capture*>(inputs() + input_count); }
  [[nodiscard]] std::byte* constants() const { return reinterpret_cast<std::byte*>(parts() + part_count); }

  /// Appends the inputs and the constants of all the leaves, in order.
  void gather(std::vector<Input>& all_inputs, std::vector<std::byte>& all_constants) const;

  [[nodiscard]] std::vector<Input> all_inputs() const;

 private:
  CaptureNode(const GridPointer& on, int inputs, int parts, int constants, bool owns_grid)
      : grid(owns_grid ? own_grid : on),
        input_count(inputs),
        part_count(parts),
        constant_bytes(constants),
        all_input_count(inputs),
        all_constant_bytes(constants) {
    destroy = &release;
    if (owns_grid) own_grid = on;
  }

  static std::size_t bytes(int inputs, int parts, int constants) {
    return sizeof(CaptureNode) + inputs * sizeof(Input) + parts * sizeof(Capture) + constants;
  }

  /// Moves both pointers past what it writes.
  void copy_leaves(Input*& to_inputs, std::byte*& to_constants) const;

  static void release(const Counted* counted) noexcept;
};

/// The null grid, which is that of a plain number.
inline const GridPointer no_grid;

Capture capture_nothing(const GridPointer& grid, int points = 0);

/// Captures a constant that points into memory, as a table's view does. `owner` keeps that memory alive.
Capture capture_constant(const void* value, std::size_t size, int padded_size, const GridPointer& grid,
                         std::shared_ptr<const void> owner);

Capture capture_constant(const void* value, std::size_t size, int padded_size);

Capture capture_field(const FieldPointer& field);

/// Captures an array that the grid keeps alive.
Capture capture_array(const GridPointer& grid, const ScalarArray* array);

Capture capture_term(const GridPointer& grid, Place place, Term term);

/// Joins the leaves of several captures. Throws if they lie on different grids.
Capture capture_parts(std::initializer_list<const Capture*> parts, int cost);

/// Joins the leaves of any number of captures, of which there may be none.
Capture capture_list(const std::vector<Capture>& parts);

/// Captures `count` of the inputs of `whole`, from `first` on.
Capture capture_some(const Capture& whole, int first, int count);

/// Captures the leaves of `whole` as they are seen from another grid.
Capture capture_on(const GridPointer& grid, const Capture& whole);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/expr/capture.ipp>
#endif
