// Gets a field's values from a file, whatever the field's type. These calls are collective: the first rank
// alone opens the file, and hands each other rank the values of its columns.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse::detail::reading {

/// The variable that the user asks for.
struct Request {
  const std::string& path;
  const std::string& name;
  const ReadOptions& options;
};

/// The variable's values as they are, for a field that has the file's columns and as many levels.
std::vector<double> copied_values(const FieldData& field, const Request& request);

/// Gives the present heights of a field's points, where the grid's layers move with the state.
using MovedHeights = std::function<std::vector<std::optional<double>>()>;

/// The variable's values at the field's points. They are found by their `pressures`, which are a field or a
/// profile, or by their heights if that is null.
std::vector<double> interpolated_values(const FieldData& field, const FieldData* pressures,
                                        const Request& request, const MovedHeights& moved = {});

/// The variable's values in this rank's columns, on the file's own levels.
std::vector<double> values_in_columns(const Columns& columns, const Request& request);

}  // namespace fuse::detail::reading

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/io/reading/fields.ipp>
#endif
