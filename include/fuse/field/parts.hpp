// The storage of the views that `slice` cuts from a field, and that `concat` joins from several.
#pragma once

#include <cstdint>
#include <string>

#include <fuse/core/containers.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>

namespace fuse::detail {

/// Throws unless the grid `part` fits in `whole` from the given column and level on, and joins their failure
/// logs. `name` is what the message calls the sliced value.
void check_slice(const GridData& part, const GridData& whole, const std::string& name, Place place,
                 std::int64_t first_column, int first_level);

/// Returns a view on the grid `part` of the values of `whole` from the given column and level on.
FieldPointer slice_data(const GridPointer& part, const FieldPointer& whole, std::int64_t first_column,
                        int first_level);

enum class Direction : std::uint8_t { levels, columns, components };

/// Throws unless the grids `parts` together fill `whole`, and joins their failure logs. Along the levels, two
/// parts share the face between them.
void check_concat(const GridData& whole, Direction along, Place place,
                  const std::vector<const GridData*>& parts);

/// Returns a view on the grid `whole` of the fields `parts`, one after another.
FieldPointer concat_data(const GridPointer& whole, Direction along, Place place,
                         const std::vector<FieldPointer>& parts);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/field/parts.ipp>
#endif
