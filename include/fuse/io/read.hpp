// Loads and interpolates the variables of NetCDF files. Link netCDF-C; docs/reading.md has the rules.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fuse/fuse.hpp>
#include <fuse/io/reading/fields.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse {
namespace detail {

/// A field, view or profile with one real at each point.
template <class F>
concept FieldOfReals = is_field<F> && std::floating_point<typename F::Value> && F::layout != Layout::axis;

/// Gives one pressure to each point of `F`.
template <class P, class F>
concept PressuresFor = FieldOfReals<P> && LevelLocation<typename F::Location> &&
                       std::same_as<typename P::Location, typename F::Location> &&
                       (P::layout == Layout::profile || F::layout != Layout::profile);

}  // namespace detail

/// One time of a variable, seen as columns of levels. Levels run from the bottom up; the columns of a
/// latitude-longitude grid run eastward, row after row from the south. Copies share the open file. It knows
/// nothing of ranks.
class NetcdfVariable {
 public:
  NetcdfVariable(const std::string& path, const std::string& name, ReadOptions options = {})
      : source_(std::make_shared<const detail::reading::Source>(path, name, std::move(options))) {}

  /// Each is 1 if there is no such dimension.
  [[nodiscard]] std::int64_t column_count() const { return source_->layout().columns(); }
  [[nodiscard]] std::int64_t level_count() const { return source_->layout().levels(); }
  [[nodiscard]] std::int64_t time_count() const {
    return source_->layout().length_of(detail::reading::Role::time);
  }

  /// As the file gives them; values are not converted.
  [[nodiscard]] std::string units() const { return source_->variable().text_attribute("units"); }

  /// What each dimension was taken for.
  [[nodiscard]] std::string describe() const { return source_->describe(); }

  /// Independent columns, at the file's latitudes and longitudes if it has them.
  [[nodiscard]] Columns columns() const {
    if (!source_->sites().known()) return Columns(column_count());
    detail::CpuRuntime::check_room(column_count() * sizeof(Site));
    std::vector<Site> sites;
    sites.reserve(column_count());
    for (const auto& at : source_->sites().on_earth())
      sites.push_back({.latitude = at.latitude, .longitude = at.longitude});
    return Columns(std::move(sites));
  }

  /// In metres and pascals: one column if all share it, or else one after another.
  [[nodiscard]] std::vector<double> heights() const {
    return source_->coordinate(detail::reading::Quantity::height).values;
  }
  [[nodiscard]] std::vector<double> pressures() const {
    return source_->coordinate(detail::reading::Quantity::pressure).values;
  }

  /// The time axis as it is stored. Empty if it has no coordinate variable.
  [[nodiscard]] std::vector<double> times() const { return source_->times(); }

  /// In the order that `from_host` takes.
  [[nodiscard]] std::vector<double> values() const {
    return source_->with_missing_replaced(source_->values().values);
  }

 private:
  std::shared_ptr<const detail::reading::Source> source_;
};

// With distributed columns the calls below are collective, and only the first rank opens the file.

/// Copies a variable into a field, a surface field or a profile with the same columns and as many levels.
template <detail::FieldOfReals F>
F read_netcdf(const F& field, const std::string& path, const std::string& name,
              const ReadOptions& options = {}) {
  return field.from_host(
      detail::reading::copied_values(*detail::Access::inside(field), {path, name, options}));
}

/// Interpolates bilinearly to the field's columns, and linearly to the heights of its levels.
template <detail::FieldOfReals F>
F interpolate_netcdf(const F& field, const std::string& path, const std::string& name,
                     const ReadOptions& options = {}) {
  return field.from_host(
      detail::reading::interpolated_values(*detail::Access::inside(field), nullptr, {path, name, options}));
}

/// The same, but linearly in the logarithm of pressure, to the pascals that a field or profile holds.
template <detail::FieldOfReals F, detail::PressuresFor<F> P>
F interpolate_netcdf(const F& field, const P& pressure, const std::string& path, const std::string& name,
                     const ReadOptions& options = {}) {
  return field.from_host(detail::reading::interpolated_values(
      *detail::Access::inside(field), detail::Access::inside(pressure).get(), {path, name, options}));
}

/// The variable in each of the columns, on the file's own levels. Terrain gives what `Columns::ground` takes.
[[nodiscard]] inline std::vector<double> interpolate_netcdf(const Columns& columns, const std::string& path,
                                                            const std::string& name,
                                                            const ReadOptions& options = {}) {
  return detail::reading::values_in_columns(columns, {path, name, options});
}

}  // namespace fuse
