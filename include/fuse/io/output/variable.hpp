// A variable of an output file, and the parts of making one that do not depend on its type.
#pragma once

#include <utility>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/io/output/options.hpp>
#include <fuse/io/output/source.hpp>

namespace fuse {

/// One variable of an `Output`. `output_variable` makes it.
class OutputVariable {
  friend detail::Access;
  explicit OutputVariable(detail::OutputSource source) : inside_(std::move(source)) {}
  detail::OutputSource inside_;
};

namespace detail {

/// Gives one quantity for each of a value's scalars. If the user gave a single quantity for a vector of
/// several components, their names are made from it.
std::vector<Quantity> quantities_for(int scalars, std::vector<Quantity> given);

/// Marks every point as missing. A statement leaves the points outside the active levels as they are, so
/// those stay missing once the field has been computed.
void fill_with_missing(const FieldData& field);

}  // namespace detail
}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/io/output/variable.ipp>
#endif
