// Loads and interpolates the variables of NetCDF files. Link with fuse::netcdf. docs/reading.md has the
// rules.
#pragma once

#include <concepts>
#include <string>
#include <vector>

#include <fuse/fuse.hpp>
#include <fuse/io/reading/fields.hpp>
#include <fuse/io/reading/netcdf_variable.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse {
namespace detail {

/// A field, view or profile with one real at each point.
template <class F>
concept FieldOfReals = is_field<F> && std::floating_point<typename F::Value> && !has_axis(F::layout);

/// A field or a profile `P` that gives one pressure for each point of the field `F`.
template <class P, class F>
concept PressuresFor = FieldOfReals<P> && LevelLocation<typename F::Location> &&
                       std::same_as<typename P::Location, typename F::Location> &&
                       (P::layout == Layout::profile || F::layout != Layout::profile);

}  // namespace detail

// With distributed columns the calls below are collective, and only the first rank opens the file.

/// Copies a variable into a field, a surface field or a profile. The field must have the file's columns, and
/// as many levels.
template <detail::FieldOfReals F>
F read_netcdf(const F& field, const std::string& path, const std::string& name,
              const ReadOptions& options = {}) {
  using namespace detail;
  return field.from_host(reading::copied_values(*Access::inside(field), {path, name, options}));
}

/// Fills a field from a variable. It interpolates bilinearly to the field's columns, and then linearly to the
/// heights of its levels.
template <detail::FieldOfReals F>
F interpolate_netcdf(const F& field, const std::string& path, const std::string& name,
                     const ReadOptions& options = {}) {
  using namespace detail;
  reading::MovedHeights moved;
  if constexpr (TraitsOf<typename F::Grid>::layered && F::layout != Layout::profile)
    moved = [&] { return current_heights(field.grid(), typename F::Location{}, false); };
  return field.from_host(
      reading::interpolated_values(*Access::inside(field), nullptr, {path, name, options}, moved));
}

/// Fills a field in the same way, but finds its levels by their pressures, which a field or a profile gives
/// in pascals. The interpolation is linear in the logarithm of pressure.
template <detail::FieldOfReals F, detail::PressuresFor<F> P>
F interpolate_netcdf(const F& field, const P& pressure, const std::string& path, const std::string& name,
                     const ReadOptions& options = {}) {
  using namespace detail;
  return field.from_host(reading::interpolated_values(*Access::inside(field), Access::inside(pressure).get(),
                                                      {path, name, options}));
}

/// Interpolates a variable to the given columns, and keeps the file's own levels. If the variable is the
/// height of the terrain, the result is what `Columns::ground` takes.
[[nodiscard]] inline std::vector<double> interpolate_netcdf(const Columns& columns, const std::string& path,
                                                            const std::string& name,
                                                            const ReadOptions& options = {}) {
  return detail::reading::values_in_columns(columns, {path, name, options});
}

}  // namespace fuse
