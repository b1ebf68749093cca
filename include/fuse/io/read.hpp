// Loads and interpolates the variables of NetCDF files. Link fuse::netcdf; docs/reading.md has the rules.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/held_exceptions.hpp>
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

/// Runs `work` with no floating-point trap, and turns a lack of memory into an `Error`.
template <std::invocable Work>
auto guarded(const Work& work) try {
  const HeldExceptions held;
  return work();
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Those that `fill` passes, which follow the state where the grid's layers do.
template <FieldOfReals F>
std::vector<double> heights_of_points(const F& field) {
  if constexpr (TraitsOf<typename F::Grid>::layered && F::layout != Layout::profile) {
    const auto heights = make_field(field.grid(), typename F::Location{})
                             .fill([](const Position& at) { return at.z; })
                             .to_host();
    return {heights.begin(), heights.end()};
  } else {
    return reading::heights_of(*Access::inside(field));
  }
}

}  // namespace detail

/// One time of a variable, seen as columns of levels. Levels run from the bottom up; the columns of a
/// latitude-longitude grid run eastward, row after row from the south. Copies share the open file. It knows
/// nothing of ranks.
class NetcdfVariable {
 public:
  NetcdfVariable(const std::string& path, const std::string& name, ReadOptions options = {})
      : source_(detail::guarded([&] {
          return std::make_shared<const detail::reading::Source>(path, name, std::move(options));
        })) {}

  /// Each is 1 if there is no such dimension.
  [[nodiscard]] std::int64_t column_count() const { return source_->layout.columns(); }
  [[nodiscard]] std::int64_t level_count() const { return source_->layout.levels(); }
  [[nodiscard]] std::int64_t time_count() const {
    return source_->layout.length_of(detail::reading::Role::time);
  }

  /// As the file gives them; values are not converted.
  [[nodiscard]] std::string units() const {
    return detail::guarded([&] { return source_->variable.attribute("units").text; });
  }

  /// What each dimension was taken for.
  [[nodiscard]] std::string describe() const {
    return detail::guarded([&] { return source_->describe(); });
  }

  /// Independent columns, at the file's latitudes and longitudes if it has them.
  [[nodiscard]] Columns columns() const {
    return detail::guarded([&] {
      if (!source_->sites.found) return Columns(column_count());
      detail::CpuRuntime::check_room(column_count() * sizeof(Site));
      std::vector<Site> sites;
      sites.reserve(column_count());
      for (std::int64_t column = 0; column < column_count(); ++column) {
        const auto at = source_->sites.on_earth(column);
        sites.push_back({.latitude = at.latitude, .longitude = at.longitude});
      }
      return Columns(std::move(sites));
    });
  }

  /// In metres and pascals: one column if all share it, or else one after another.
  [[nodiscard]] std::vector<double> heights() const {
    return detail::guarded([&] { return source_->coordinate(detail::reading::Quantity::height).values; });
  }
  [[nodiscard]] std::vector<double> pressures() const {
    return detail::guarded([&] { return source_->coordinate(detail::reading::Quantity::pressure).values; });
  }

  /// The time axis as it is stored. Empty if it has no coordinate variable.
  [[nodiscard]] std::vector<double> times() const {
    return detail::guarded([&] { return source_->times(); });
  }

  /// In the order that `from_host` takes.
  [[nodiscard]] std::vector<double> values() const {
    return detail::guarded([&] { return source_->with_missing_replaced(source_->values().values); });
  }

 private:
  std::shared_ptr<const detail::reading::Source> source_;
};

// With distributed columns the calls below are collective, and only the first rank opens the file.

/// Copies a variable into a field, a surface field or a profile with the same columns and as many levels.
template <detail::FieldOfReals F>
F read_netcdf(const F& field, const std::string& path, const std::string& name,
              const ReadOptions& options = {}) {
  using namespace detail;
  return guarded(
      [&] { return field.from_host(reading::copied_values(*Access::inside(field), {path, name, options})); });
}

/// Interpolates bilinearly to the field's columns, and linearly to the heights of its levels.
template <detail::FieldOfReals F>
F interpolate_netcdf(const F& field, const std::string& path, const std::string& name,
                     const ReadOptions& options = {}) {
  using namespace detail;
  const auto heights = [&] { return heights_of_points(field); };
  return guarded([&] {
    return field.from_host(reading::interpolated_values(*Access::inside(field), reading::Quantity::height,
                                                        heights, {path, name, options}));
  });
}

/// The same, but linearly in the logarithm of pressure, to the pascals that a field or profile holds.
template <detail::FieldOfReals F, detail::PressuresFor<F> P>
F interpolate_netcdf(const F& field, const P& pressure, const std::string& path, const std::string& name,
                     const ReadOptions& options = {}) {
  using namespace detail;
  const auto pressures = [&] {
    return reading::pressures_of(*Access::inside(pressure), *Access::inside(field));
  };
  return guarded([&] {
    return field.from_host(reading::interpolated_values(*Access::inside(field), reading::Quantity::pressure,
                                                        pressures, {path, name, options}));
  });
}

/// The variable in each of the columns, on the file's own levels. Terrain gives what `Columns::ground` takes.
[[nodiscard]] inline std::vector<double> interpolate_netcdf(const Columns& columns, const std::string& path,
                                                            const std::string& name,
                                                            const ReadOptions& options = {}) {
  return detail::guarded([&] { return detail::reading::values_in_columns(columns, {path, name, options}); });
}

}  // namespace fuse
