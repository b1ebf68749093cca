// The definitions of fields.hpp.
#pragma once

#include <fuse/grid/shares/gather.hpp>
#include <fuse/io/reading/fields.hpp>
#include <fuse/io/reading/interpolate.hpp>

namespace fuse::detail::reading {

/// The columns of all ranks together, or the single column of a profile.
inline Columns whole_columns(const FieldData& field) {
  return field.front().shape.profile ? Columns(1) : field.grid->columns.whole();
}

/// Takes the values of all columns from the first rank, and gives each rank its own. Every rank gets the
/// whole of a profile.
inline std::vector<double> hand_out(const FieldData& field, std::vector<double> all) {
  const ScalarArray& array = field.front();
  if (!array.shape.profile) return scatter_columns(field.grid->columns, std::move(all), array.rows);
  all.resize(array.rows);
  broadcast_bytes(field.grid->columns, all.data(), all.size() * sizeof(double));
  return all;
}

[[noreturn]] inline void refuse_shape(const FieldData& field, const Source& source, const char* advice) {
  refuse({source.variable.describe(), " has ", source.layout.columns(), " columns of ",
          source.layout.levels(), " levels, but '", field.front().name, "' has ",
          whole_columns(field).count(), " of ", field.front().rows, "; ", advice});
}

FUSE_DETAIL_ONCE std::vector<double> copied_values(const FieldData& field, const Request& request) {
  std::vector<double> all;
  on_first_rank(field.grid->columns, [&] {
    const Source source(request.path, request.name, request.options);
    const Columns columns = whole_columns(field);
    if (std::cmp_not_equal(source.layout.columns(), columns.count()) ||
        std::cmp_not_equal(source.layout.levels(), field.front().rows))
      refuse_shape(field, source, "use interpolate_netcdf, or take a part with .select");
    const std::string misplaced = columns.count() > 1 ? first_misplaced(source, columns) : "";
    if (!misplaced.empty())
      refuse({"cannot copy ", source.variable.describe(), ": ", misplaced, "; use interpolate_netcdf"});
    all = with_gaps_filled(source.values().values, source.options.missing);
  });
  return hand_out(field, std::move(all));
}

FUSE_DETAIL_ONCE std::vector<double> pressures_of(const FieldData& field, const FieldData& target) {
  const ScalarArray& array = field.front();
  if (stored_grid(field.grid) != stored_grid(target.grid))
    refuse({"the pressures '", array.name, "' must lie on the grid of '", target.front().name, "'"});
  HostField host(field);
  host.download();
  const auto pressure = [&](auto column, auto k) { return host[0].get(array.shape.profile ? 0 : column, k); };
  return tabulate(target.front().columns, array.rows, pressure).values;
}

FUSE_DETAIL_ONCE std::vector<double> interpolated_values(const FieldData& field, Vertical quantity,
                                                         const std::function<std::vector<double>()>& targets,
                                                         const Request& request) {
  const ScalarArray& array = field.front();
  const Columns& own = field.grid->columns;
  const bool on_levels = array.shape.place != Place::surface;
  std::vector<double> values;
  if (on_levels) on_all_ranks(own, [&] { values = targets(); });
  if (on_levels && !array.shape.profile) values = gather_columns(own, std::move(values), array.rows);
  on_first_rank(own, [&] {
    const Source source(request.path, request.name, request.options);
    if ((array.shape.profile && source.layout.columns() > 1) || (!on_levels && source.layout.levels() > 1))
      refuse_shape(field, source, "take a part with .select");
    const Columns columns = whole_columns(field);
    values = on_levels ? interpolate_to_levels(source, columns, quantity, std::move(values), array.rows)
                       : interpolate_to_columns(source, columns);
  });
  return hand_out(field, std::move(values));
}

FUSE_DETAIL_ONCE std::vector<double> values_in_columns(const Columns& columns, const Request& request) {
  std::vector<double> all;
  std::size_t levels = 0;
  on_first_rank(columns, [&] {
    const Source source(request.path, request.name, request.options);
    levels = source.layout.levels();
    all = interpolate_to_columns(source, columns.whole());
  });
  broadcast_bytes(columns, &levels, sizeof levels);
  return scatter_columns(columns, std::move(all), levels);
}

}  // namespace fuse::detail::reading
