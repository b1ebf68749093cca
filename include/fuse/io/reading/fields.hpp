// Gets a field's values from a file, whatever the field's type. The calls that take a `Request` are
// collective: the first rank alone opens the file, and hands each other rank the values of its columns.
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <vector>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse::detail {

/// Runs `work` with floating-point traps turned off, and turns a lack of memory into an `Error`.
template <std::invocable Work>
auto shielded(const Work& work) try {
  const HeldExceptions held;
  return work();
}
FUSE_DETAIL_CATCH_NO_MEMORY

namespace reading {

/// The variable that the user asks for.
struct Request {
  const std::string& path;
  const std::string& name;
  const ReadOptions& options;
};

/// The variable's values as they are, for a field that has the file's columns and as many levels.
std::vector<double> copied_values(const FieldData& field, const Request& request);

/// One pressure for each point of `target`, taken from `field`, which is a field of reals or a profile.
std::vector<double> pressures_of(const FieldData& field, const FieldData& target);

/// The variable's values at the field's points. `targets` gives the height or the pressure of each of those
/// points, and is called only if the field has levels.
std::vector<double> interpolated_values(const FieldData& field, Vertical quantity,
                                        const std::function<std::vector<double>()>& targets,
                                        const Request& request);

/// The variable's values in this rank's columns, on the file's own levels.
std::vector<double> values_in_columns(const Columns& columns, const Request& request);

}  // namespace reading
}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/io/reading/fields.ipp>
#endif
