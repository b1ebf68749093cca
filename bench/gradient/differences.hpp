// Checks a gradient by differences of the loss, column by column.
#pragma once

#include <functional>
#include <fuse/field/field_data.hpp>
#include <vector>

#include "../harness/scene.hpp"

namespace bench {

using Fields = std::vector<fuse::detail::FieldPointer>;

/// The loss of some columns, and its slope in a fixed direction, in which each value changes by a share of
/// itself.
struct Differences {
  Expected loss;
  Expected slope;
};

/// `losses` returns each column's loss at the present values of the `inputs`, and may change them. They get
/// their values back.
Differences take_differences(const Fields& inputs, const std::function<std::vector<double>()>& losses);

/// The slope of each column's loss in that direction, as a `gradient` gives it.
std::vector<double> slopes_from(const Fields& inputs, const Fields& gradient);

}  // namespace bench
