// The definitions of fields.hpp.
#pragma once

#include <fuse/core/held_exceptions.hpp>
#include <fuse/grid/shares/gather.hpp>
#include <fuse/io/reading/fields.hpp>
#include <fuse/io/reading/interpolate.hpp>

namespace fuse::detail::reading {

/// Opens the file on the first rank, where `compute(source, columns)` gives the values in the columns of all
/// ranks. Each rank then gets the values of its `own` columns, or the whole of a profile.
std::vector<double> hand_out(const Columns& own, bool profile, const Request& request, const auto& compute) {
  ColumnValues all;
  on_first_rank(own, [&] {
    const Source source(request.path, request.name, request.options);
    all = with_gaps_filled(compute(source, profile ? Columns(1) : own.whole()), source.options.missing);
  });
  broadcast_bytes(own, &all.levels, sizeof all.levels);
  if (!profile) return scatter_columns(own, std::move(all.values), all.levels);
  all.values.resize(all.levels);
  broadcast_bytes(own, all.values.data(), all.levels * sizeof(double));
  return std::move(all.values);
}

[[noreturn]] inline void refuse_shape(const ScalarArray& array, const Columns& columns, const Source& source,
                                      const char* advice) {
  refuse({source.variable.describe(), " has ", source.layout.columns(), " columns of ",
          source.layout.levels(), " levels, but '", array.name, "' has ", columns.count(), " of ", array.rows,
          "; ", advice});
}

FUSE_DETAIL_ONCE std::vector<double> copied_values(const FieldData& field, const Request& request) {
  const ScalarArray& array = field.front();
  const auto copy = [&](const Source& source, const Columns& columns) {
    if (std::cmp_not_equal(source.layout.columns(), columns.count()) ||
        std::cmp_not_equal(source.layout.levels(), array.rows))
      refuse_shape(array, columns, source, "use interpolate_netcdf, or take a part with .select");
    const std::string misplaced = columns.count() > 1 ? first_misplaced(source, columns) : "";
    if (!misplaced.empty())
      refuse({"cannot copy ", source.variable.describe(), ": ", misplaced, "; use interpolate_netcdf"});
    return source.values();
  };
  return shielded([&] { return hand_out(field.grid->columns, array.shape.profile, request, copy); });
}

/// The height of each of the field's points, as `fill` passes it.
inline std::vector<double> heights_in(const FieldData& field, const MovedHeights& moved) {
  Positions positions(*field.grid, field.front());
  if (moved) positions.replace_heights(moved());
  std::vector<double> heights;
  for (std::int64_t column = 0; column < field.front().columns; ++column) {
    for (const Position& position : positions.in_column(column)) heights.push_back(position.z);
  }
  return heights;
}

inline std::vector<double> pressures_in(const FieldData& field, const FieldData& pressures) {
  const ScalarArray& array = pressures.front();
  if (stored_grid(pressures.grid) != stored_grid(field.grid))
    refuse({"the pressures '", array.name, "' must lie on the grid of '", field.front().name, "'"});
  HostField host(pressures);
  host.download();
  const auto pressure = [&](auto column, auto k) { return host[0].get(array.shape.profile ? 0 : column, k); };
  return tabulate(field.front().columns, array.rows, pressure).values;
}

FUSE_DETAIL_ONCE std::vector<double> interpolated_values(const FieldData& field, const FieldData* pressures,
                                                         const Request& request,
                                                         const MovedHeights& moved) try {
  const HeldExceptions held;
  const ScalarArray& array = field.front();
  const Columns& own = field.grid->columns;
  const bool on_levels = array.shape.place != Place::surface;
  const Vertical quantity = pressures ? Vertical::pressure : Vertical::height;
  std::vector<double> values;
  const auto find = [&] { values = pressures ? pressures_in(field, *pressures) : heights_in(field, moved); };
  if (on_levels) on_all_ranks(own, find);
  if (on_levels && !array.shape.profile) values = gather_columns(own, std::move(values), array.rows);
  return hand_out(own, array.shape.profile, request, [&](const Source& source, const Columns& columns) {
    if ((array.shape.profile && source.layout.columns() > 1) || (!on_levels && source.layout.levels() > 1))
      refuse_shape(array, columns, source, "take a part with .select");
    return on_levels ? interpolate_to_levels(source, columns, quantity, std::move(values), array.rows)
                     : interpolate_to_columns(source, columns);
  });
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::vector<double> values_in_columns(const Columns& columns, const Request& request) {
  return shielded([&] { return hand_out(columns, false, request, interpolate_to_columns); });
}

}  // namespace fuse::detail::reading
