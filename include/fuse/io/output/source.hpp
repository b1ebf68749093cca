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
  bool flat = true;
  /// Whether the grid has active levels.
  bool has_active_levels = false;
  ArrayShape shape;
  /// One for each scalar. A vector's are east and north, up, or all three.
  std::vector<Quantity> quantities;
  std::function<FieldPointer()> evaluate;
  /// The heights of its points, if they follow the state.
  std::function<FieldPointer()> evaluate_heights = {};
  /// The variable that holds those heights, which may be this one.
  std::string altitude = {};
};

}  // namespace fuse::detail
