// Views that are cut from fields, or joined from several.
#pragma once

#include <cstdint>
#include <string>

#include <fuse/core/list.hpp>
#include <fuse/field/field_data.hpp>

namespace fuse::detail {

void check_slice(const GridData& part, const GridData& whole, const std::string& name, Place place,
                 std::int64_t first_column, int first_level);

FieldPointer slice_data(const GridPointer& part, const FieldPointer& whole, std::int64_t first_column,
                        int first_level);

enum class Direction : std::uint8_t { levels, columns, components };

/// Each part covers its own grid. Along the levels, two parts share the face between them.
void check_concat(const GridData& whole, Direction along, Place place, const List<const GridData*>& parts);

FieldPointer concat_data(const GridPointer& whole, Direction along, Place place,
                         const List<FieldPointer>& parts);

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/field/parts.ipp>
#endif
