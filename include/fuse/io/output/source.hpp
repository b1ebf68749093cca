// What the variables of an output file are computed from.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <fuse/field/field_data.hpp>
#include <fuse/io/output/options.hpp>

namespace fuse::detail {

/// A field or an expression, without its type.
struct OutputSource {
  GridPointer grid;
  /// Whether the stored grid has the same heights in all columns.
  bool flat = true;
  /// Whether the grid has active levels, outside which the values are missing.
  bool has_active_levels = false;
  ArrayShape shape;
  /// One quantity for each scalar. A vector's scalars are east and north, up alone, or all three.
  std::vector<Quantity> quantities;
  /// Gives a field that holds the present values.
  std::function<FieldPointer()> evaluate;
  /// Gives the present heights of the points. It is set only on a grid whose layers move with the state.
  std::function<FieldPointer()> evaluate_heights = {};
  /// The name of the file's variable that holds those heights, which may be this very variable.
  std::string altitude = {};
};

}  // namespace fuse::detail
