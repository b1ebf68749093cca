// Finds where on the Earth a variable's columns stand.
#pragma once

#include <array>
#include <numbers>
#include <optional>

#include <fuse/grid/columns.hpp>
#include <fuse/io/reading/layout.hpp>

namespace fuse::detail::reading {

inline constexpr double degree = std::numbers::pi / 180;

/// A grid whose pole is not the Earth's, as CF's rotated_latitude_longitude mapping defines it.
struct RotatedPole {
  Site pole;
  /// The true north pole's longitude on the rotated grid.
  double north_longitude = 0;

  [[nodiscard]] Site to_rotated(Site at) const { return swap_poles(at, pole.longitude, north_longitude); }
  [[nodiscard]] Site to_true(Site at) const { return swap_poles(at, north_longitude, pole.longitude); }

 private:
  /// Each system sees the other's pole at the same latitude, so one rotation by half a turn converts in both
  /// directions.
  [[nodiscard]] Site swap_poles(const Site& at, double from, double to) const {
    const double latitude = at.latitude * degree, longitude = (at.longitude - from) * degree;
    const double sine = std::sin(pole.latitude * degree), cosine = std::cos(pole.latitude * degree);
    const double x = std::cos(latitude) * std::cos(longitude), z = std::sin(latitude);
    const double new_x = cosine * z - sine * x, new_y = -std::cos(latitude) * std::sin(longitude);
    return {std::atan2(cosine * x + sine * z, std::hypot(new_x, new_y)) / degree,
            std::remainder(std::atan2(new_y, new_x) / degree + to, 360)};
  }
};

/// The latitudes or the longitudes of the columns, in degrees.
struct AngleLine {
  std::vector<double> angles = {0.0};
  /// The distance, in the numbering of the columns, from one of the angles to the next.
  std::size_t stride = 1;
  /// The single axis along which the angle varies, or null if there is no such axis.
  const Axis* axis = nullptr;

  [[nodiscard]] double at(std::size_t column) const { return angles[column / stride % angles.size()]; }
  [[nodiscard]] std::size_t length() const { return axis == nullptr ? 1 : axis->length; }
};

/// The places of a variable's columns. If they are in doubt, the error is held back until a place is asked
/// for, since the values are of use without places.
class FileSites {
 public:
  /// `found` says that the file has places, even doubtful ones. `known` says that they vary along every axis
  /// that holds columns; a zonal mean needs no longitude for that. `has_rows` says that they form a
  /// latitude-longitude grid.
  bool found = false, known = false, has_rows = false;
  std::optional<RotatedPole> pole;

  /// Finds the places. It also reverses axes of the layout where needed, so that the columns of a
  /// latitude-longitude grid run eastward and northward.
  explicit FileSites(FileLayout& layout) : layout_(layout) {
    // If an angle has a time dimension that the variable lacks, it is read at its first time.
    for (const Dimension& other : file_.dimensions) {
      if (!layout.with(other) && kind_by_name(other.name) == AxisKind::time && other.length > 0)
        layout_.axes.push_back({other});
    }
    // A variable that names no grid mapping takes the file's rotated pole, if there is exactly one.
    Variables poles = file_.in_scope;
    std::erase_if(poles, [](auto* one) { return !one->has_attribute("grid_north_pole_latitude"); });
    const Variable* mapping = file_.find(file_.subject->attribute("grid_mapping").text);
    if (mapping == nullptr && poles.size() == 1) mapping = poles[0];
    if (mapping != nullptr) {
      const auto y = mapping->attribute("grid_north_pole_latitude").numbers;
      const auto x = mapping->attribute("grid_north_pole_longitude").numbers;
      const auto north = mapping->attribute("north_pole_grid_longitude").numbers;
      if (!y.empty() && !x.empty()) pole = RotatedPole{{y[0], x[0]}, north.empty() ? 0 : north[0]};
    }
    const Variable *latitude = find_angle(AxisKind::north), *longitude = find_angle(AxisKind::east);
    if (!latitude || !is_rotated(*latitude)) pole.reset();
    if (!latitude && longitude) doubt("it has longitudes but no latitudes");
    found = latitude || !doubt_.empty();
    if (!latitude) return;
    north_ = read_angle(*latitude, AxisKind::north);
    if (longitude) east_ = read_angle(*longitude, AxisKind::east);
    if (may_be_radians_ && has_fractions_)
      doubt("its angles have no units, and may be radians", "give .angle_units");
    known = std::ranges::all_of(layout.axes, [&](const Axis& axis) {
      return !axis.holds_columns() || latitude->has(axis) || (longitude && longitude->has(axis));
    });
    has_rows = known && north_.axis != east_.axis && layout.columns() == north_.length() * east_.length();
    for (AngleLine* line : {&north_, &east_}) {
      const bool falls = has_rows && line->axis && std::remainder(line->angles[1] - line->angles[0], 360) < 0;
      if (falls) layout.set_reversed(*line->axis, true), std::ranges::reverse(line->angles);
    }
  }

  /// The latitudes (`north`) or longitudes (`east`) as the file has them, which is rotated if there is a
  /// `pole`.
  [[nodiscard]] const AngleLine& line(AxisKind kind) const {
    if (!doubt_.empty()) refuse({"cannot place the columns of ", file_.subject->describe(), ": ", doubt_});
    return kind == AxisKind::north ? north_ : east_;
  }

  [[nodiscard]] Site on_earth(std::size_t column) const {
    const Site at{line(AxisKind::north).at(column), east_.at(column)};
    return pole ? pole->to_true(at) : at;
  }

 private:
  static bool is_rotated(const Variable& angle) {
    return angle.standard_name.starts_with("grid_") || is_among(angle.name, "rlat rlon");
  }

  void doubt(const std::string& cause, const char* cure = "name others with .latitude and .longitude") {
    if (doubt_.empty()) doubt_ = text({cause, "; ", cure});
  }

  /// Chooses the variable of latitudes (`north`) or longitudes (`east`), or gives null.
  const Variable* find_angle(AxisKind kind) {
    const std::string& name = kind == AxisKind::north ? file_.options.latitude : file_.options.longitude;
    if (!name.empty()) return &file_.named(name);
    const char* hints = kind == AxisKind::north ? "*_lat *_lat_* lat_* *latitude*"
                                                : "*_lon *_lon_* lon_* *longitude* *_long lng";
    Variables best, unfit, possible;
    std::array<bool, 7> best_merit = {};
    for (const Variable* other : file_.in_scope) {
      const Axis* axis = other->is_coordinate() ? layout_.with(other->dimensions[0]) : nullptr;
      const bool own = axis != nullptr, varies = layout_.varies_by_column(*other);
      if (angle_kind(*other) != kind && !(own && axis->kind == kind && other->units.starts_with("deg"))) {
        if (varies && is_among(other->name, hints) && is_among(other->units, "*deg* rad*"))
          possible.push_back(other);
        continue;
      }
      const bool rotated = is_rotated(*other), fits = layout_.spans(*other) && (pole || !rotated);
      if (!fits && (other->listed || varies)) unfit.push_back(other);
      // The entries go from the strongest evidence to the weakest. A rotated grid's own axes come first: they
      // give the same places as its true latitudes and longitudes, and they allow interpolation.
      const bool auxiliary = other->listed && varies && !own, named = is_among(other->name, "*lat* *lon*");
      const std::array merit{rotated, auxiliary, own, varies, other->listed, named, !are_none(other->units)};
      if (fits && merit > best_merit) best.clear(), best_merit = merit;
      if (fits && merit == best_merit) best.push_back(other);
    }
    const bool weak = best.empty() || !(best[0]->listed || layout_.varies_by_column(*best[0]));
    if (weak && !unfit.empty()) doubt(names_of(unfit) + " has other dimensions, or no rotated pole");
    if (weak && !possible.empty()) doubt(names_of(possible) + " may or may not give their places");
    for (const Variable* rival : best) {
      if (rival != best[0] && layout_.read(*rival).values != layout_.read(*best[0]).values)
        doubt(names_of(best) + " differ");
    }
    return best.empty() ? nullptr : best[0];
  }

  AngleLine read_angle(const Variable& angle, AxisKind kind) {
    std::vector<AngleLine> lines;  // There is one for each axis along which the angle may vary.
    for (const Axis& axis : layout_.axes) {
      for (AngleLine& line : lines) line.stride *= axis.count();
      if (axis.holds_columns() && angle.has(axis)) lines.push_back({{}, 1, &axis});
    }
    FileLayout layout = layout_;
    for (Axis& axis : layout.axes) axis.fix_if(lines.size() < 2 && !angle.has(axis));
    AngleLine whole{in_degrees(angle, layout.read(angle), kind == AxisKind::north)};
    if (lines.size() == 1) return {std::move(whole.angles), lines[0].stride, lines[0].axis};
    // A regular grid may store its angles in two dimensions. They then vary along one axis, and repeat along
    // the other to within a float's rounding.
    for (AngleLine& line : lines) {
      for (std::size_t i = 0; i < line.length(); ++i) line.angles.push_back(whole.at(i * line.stride));
      std::size_t column = 0;
      while (column < whole.angles.size() && std::abs(line.at(column) - whole.at(column)) <= 4e-5) ++column;
      if (column == whole.angles.size()) return line;
    }
    return whole;
  }

  std::vector<double> in_degrees(const Variable& angle, const ColumnValues& stored, bool north) {
    const std::string units =
        file_.options.angle_units.empty() ? angle.units : plain(file_.options.angle_units);
    double size = unit_ratio(units, "degree");
    if (size == 0 && !are_none(units) && !is_among(units, "*deg* *°*"))
      doubt(text({"'", units, "' are not the units of an angle"}), "give .angle_units");
    const bool backward = is_among(units, "*west* *south* *_[ws] *°[ws] degw");
    if (backward && is_among(units, "*positive* *negative* *east* *north*"))
      doubt(text({"'", units, "' leave the sign of the angles in doubt"}), "give .angle_units");
    if (size == 0) size = 1;
    if (backward) size = -std::abs(size);
    std::vector<double> angles;
    for (std::size_t column = 0; column < stored.columns; ++column) {
      std::size_t k = 0;  // A balloon drifts, and its column stands at its lowest known position.
      while (k + 1 < stored.levels && std::isnan(stored.at(column, k))) ++k;
      const double at = angles.emplace_back(size * stored.at(column, k));
      if (!(std::abs(at) <= (north ? 90.001 : 1e4)))
        doubt(text({"the values of '", angle.name, "' include ", number_text(at)}));
      may_be_radians_ &= std::abs(at) <= (north ? 90.001 : 360.001) * degree;
      has_fractions_ |= at != std::round(at);
    }
    may_be_radians_ &= are_none(units);
    return angles;
  }

  /// The layout for reading the angles: that of the variable, with the file's other time dimensions added.
  FileLayout layout_;
  const InputFile& file_ = layout_.file;
  AngleLine north_, east_;
  bool may_be_radians_ = true, has_fractions_ = false;
  std::string doubt_;
};

}  // namespace fuse::detail::reading
