// Interpolates a variable's values to other columns and other levels. All of it runs on one process.
#pragma once

#include <fuse/io/reading/source.hpp>
#include <fuse/io/reading/weights.hpp>
#include <fuse/io/reading/wind.hpp>

namespace fuse::detail::reading {

inline std::string describe_place(const Site& site) {
  return text({"latitude ", number_text(site.latitude), ", longitude ", number_text(site.longitude)});
}

/// Compares the places of `columns` with those of the file, which must have as many. It describes the first
/// column that stands elsewhere, or gives "" if none does. Columns without places match any others.
inline std::string first_misplaced(const Source& source, const Columns& columns) {
  constexpr double tolerance = 1e-4;  // degrees; a float holds a longitude to 3e-5
  bool placed = false;
  for (std::int64_t column = 0; column < columns.count() && !placed; ++column)
    placed = columns.site(column).latitude != 0 || columns.site(column).longitude != 0;
  if (!placed || !source.sites.known) return "";
  for (std::int64_t column = 0; column < columns.count(); ++column) {
    const Site here = columns.site(column), there = source.sites.on_earth(column);
    const double east =
        std::remainder(here.longitude - there.longitude, 360) * std::cos(here.latitude * degree);
    if (std::hypot(here.latitude - there.latitude, east) > tolerance) {
      return text({"column ", column, " stands at ", describe_place(here), " in the grid, but at ",
                   describe_place(there), " in the file"});
    }
  }
  return "";
}

/// Computes the grid's columns from the file's. It keeps the weights of the latest column.
class HorizontalInterpolation {
 public:
  HorizontalInterpolation(const Source& source, const Columns& columns) : source_(source), columns_(columns) {
    const double radius = source.options.radius;
    if (!(radius >= 0) || std::isinf(radius))
      refuse({".radius must be finite and not negative, but is ", number_text(radius)});
    const std::size_t count = source.layout.columns();
    // No interpolation is needed if the file has a single column, or has the grid's own columns.
    if (count == 1) return;
    if (radius == 0 && std::cmp_equal(count, columns.count()) && first_misplaced(source, columns).empty())
      return;
    if (!source.sites.has_rows) {
      refuse({"cannot interpolate ", source.variable.describe(), " to other columns: ",
              source.sites.known
                  ? "its columns form no latitude-longitude grid"
                  : "found no latitudes and longitudes; name them with .latitude and .longitude"});
    }
    // A zonal mean has the same components at every longitude, so they are interpolated as scalars.
    if (source.sites.line(AxisKind::east).length() > 1)
      component_ = find_component(source.file, source.sites.pole.has_value());
    if (component_.other != nullptr)
      other_ = with_gaps_filled(source.layout.read(*component_.other), source.options.missing_in_file);
    grid_.emplace(source.sites, source.variable.describe(), component_.sense == 0 || other_);
  }

  /// The value in one of the grid's columns, at the file's level `k`. Missing points leave their weight to
  /// the others. `turned` is false for heights and pressures, which stay scalars even if the variable is a
  /// component of a vector.
  double at(const ColumnValues& from, std::int64_t target, std::size_t k, bool turned = true) {
    if (std::exchange(weighed_, target) != target) find_weights(target);
    // If a column stands on one of the file's points, rounding may leave tiny weights on the neighbours.
    // Those must not bring in an infinity, nor supply a value where that point is missing.
    constexpr double rounding = 1e-9;
    double sum = 0, total = 0;
    for (const auto& [column, weight, cosine, sine] : weights_) {
      double value = from.at(column, k);
      if (turned && other_)
        value = cosine * value + (std::abs(sine) > rounding ? sine * other_->at(column, k) : 0);
      if (std::isnan(value) || (std::isinf(value) && weight <= rounding)) continue;
      sum += weight * value;
      total += weight;
    }
    return total > rounding ? sum / total : not_a_number;
  }

 private:
  void find_weights(std::int64_t column) {
    weights_.clear();
    if (!grid_) return weights_.push_back({static_cast<std::size_t>(column), 1});
    const auto& pole = source_.sites.pole;
    const Site site = columns_.site(column), at = pole ? pole->to_rotated(site) : site;
    const bool inside = grid_->covers(at);
    if (!inside && source_.options.beyond_edges == Beyond::refuse) {
      refuse({"column ", column, " at ", describe_place(site), " lies outside ", source_.variable.describe(),
              ", which covers ", pole ? "rotated " : "", grid_->describe(),
              "; .beyond_edges can allow that"});
    }
    if (inside || source_.options.beyond_edges == Beyond::nearest)
      grid_->find_weights(at, source_.options.radius / earth_radius, weights_);
    if (inside && component_.sense != 0) find_turns(site);
  }

  /// Finds the angle by which each point's vector turns when it is carried along the great circle to `to`.
  /// Carrying a vector in this way keeps its length.
  void find_turns(const Site& to) {
    if (!other_ && std::abs(to.latitude) + source_.options.radius / earth_radius / degree > 90) {
      refuse({"cannot average ", source_.variable.describe(),
              " over a pole without the vector's other component; leave out .radius"});
    }
    for (Weight& point : weights_) {
      const Site from = source_.sites.on_earth(point.column);
      const double half = (to.longitude - from.longitude) * degree / 2;
      const double turn =
          2 * std::atan2(std::sin(half) * std::sin((to.latitude + from.latitude) * degree / 2),
                         std::cos(half) * std::cos((to.latitude - from.latitude) * degree / 2));
      point.cosine = std::cos(turn);
      point.sine = component_.sense * component_.scale * std::sin(turn);
    }
  }

  static constexpr double earth_radius = 6.371e6;
  const Source& source_;
  const Columns& columns_;
  std::optional<LatitudeLongitudeGrid> grid_;
  Component component_;
  std::optional<ColumnValues> other_;
  std::int64_t weighed_ = -1;
  std::vector<Weight> weights_;
};

/// A value in a column, and its height or pressure.
struct LevelValue {
  double coordinate, value;
};

/// Sorts a column's points by increasing height or pressure.
inline void sort_levels(const Source& source, Vertical quantity, std::vector<LevelValue>& points) {
  if (quantity == Vertical::pressure) std::ranges::reverse(points);
  if (!std::ranges::is_sorted(points, {}, &LevelValue::coordinate))
    std::ranges::sort(points, {}, &LevelValue::coordinate);
  if (quantity == Vertical::pressure && !points.empty() && points[0].coordinate < 0)
    refuse({"the pressures of ", source.variable.describe(), " include ", number_text(points[0].coordinate)});
}

/// Interpolates between a column's sorted points to a height or a pressure. `column` is used only in error
/// messages.
inline double value_at(const Source& source, Vertical quantity, const std::vector<LevelValue>& points,
                       double target, std::int64_t column) {
  if (quantity == Vertical::pressure && target < 0)
    refuse({"a pressure cannot be negative, but column ", column, " has ", number_text(target)});
  if (points.empty() || std::isnan(target)) return not_a_number;
  const auto above = std::ranges::lower_bound(points, target, {}, &LevelValue::coordinate);
  if (above != points.begin() && above != points.end()) {
    const LevelValue low = above[-1], high = *above;
    if (target == high.coordinate) return high.value;
    // A model's top can lie at zero pressure, which has no logarithm.
    const double fraction =
        quantity == Vertical::pressure && low.coordinate > 0
            ? std::log(target / low.coordinate) / std::log(high.coordinate / low.coordinate)
            : (target - low.coordinate) / (high.coordinate - low.coordinate);
    return part_way(low.value, high.value, fraction);
  }
  const LevelValue end = above == points.begin() ? points.front() : points.back();
  // The tolerance allows for levels that were stored as floats.
  const bool at_end = std::abs(target - end.coordinate) <= 1e-6 * std::abs(end.coordinate);
  if (at_end || source.options.beyond_levels == Beyond::nearest) return end.value;
  if (source.options.beyond_levels == Beyond::missing) return not_a_number;
  const char* unit = quantity == Vertical::height ? " m" : " Pa";
  refuse({"column ", column, " has a level at ", number_text(target), unit, ", but the values of ",
          source.variable.describe(), " end at ", number_text(end.coordinate), unit,
          "; .beyond_levels can allow that"});
}

/// Interpolates to other columns, and keeps the file's own levels.
inline ColumnValues interpolate_to_columns(const Source& source, const Columns& columns) {
  HorizontalInterpolation horizontal(source, columns);
  const ColumnValues from = source.values();
  CpuRuntime::check_room(columns.count() * from.levels * sizeof(double));
  return tabulate(columns.count(), from.levels, [&](auto i, auto k) { return horizontal.at(from, i, k); });
}

/// Interpolates to other columns and levels. `targets` holds the heights or pressures of `rows` levels in
/// each column, and the result holds the values there.
inline ColumnValues interpolate_to_levels(const Source& source, const Columns& columns, Vertical quantity,
                                          std::vector<double> targets, std::size_t rows) {
  HorizontalInterpolation horizontal(source, columns);
  const ColumnValues coordinate = source.coordinate(quantity), from = source.values();
  std::vector<LevelValue> points;
  for (std::int64_t column = 0; column < columns.count(); ++column) {
    points.clear();
    for (std::size_t k = 0; k < from.levels; ++k) {
      // If all the file's columns share their levels, those are used as they are. Interpolating would round
      // them.
      const double z =
          coordinate.columns > 1 ? horizontal.at(coordinate, column, k, false) : coordinate.at(0, k);
      const double value = horizontal.at(from, column, k);
      if (std::isfinite(z) && !std::isnan(value)) points.push_back({z, value});
    }
    sort_levels(source, quantity, points);
    for (std::size_t k = column * rows; k < (column + 1) * rows; ++k)
      targets[k] = value_at(source, quantity, points, targets[k], column);
  }
  return {static_cast<std::size_t>(columns.count()), rows, std::move(targets)};
}

}  // namespace fuse::detail::reading
