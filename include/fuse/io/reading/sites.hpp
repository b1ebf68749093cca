// Finds where on the Earth a variable's columns stand.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include <fuse/io/reading/layout.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse::detail::reading {

inline constexpr double degree = std::numbers::pi / 180;

/// In degrees.
struct Angles {
  double latitude = 0;
  double longitude = 0;
};

/// CF's rotated_latitude_longitude.
struct RotatedPole {
  Angles pole;
  /// The true north pole's longitude on the rotated grid.
  double north_longitude = 0;

  [[nodiscard]] Angles to_rotated(Angles at) const { return swap_poles(at, pole.longitude, north_longitude); }
  [[nodiscard]] Angles to_true(Angles at) const { return swap_poles(at, north_longitude, pole.longitude); }

 private:
  /// Each system sees the other's pole at one latitude, so both directions take the same half turn.
  [[nodiscard]] Angles swap_poles(Angles at, double from, double to) const {
    const double latitude = at.latitude * degree, longitude = (at.longitude - from) * degree;
    const double sine = std::sin(pole.latitude * degree), cosine = std::cos(pole.latitude * degree);
    const double x = std::cos(latitude) * std::cos(longitude), z = std::sin(latitude);
    const double new_x = cosine * z - sine * x, new_y = -std::cos(latitude) * std::sin(longitude);
    return {std::atan2(cosine * x + sine * z, std::hypot(new_x, new_y)) / degree,
            std::remainder(std::atan2(new_y, new_x) / degree + to, 360)};
  }
};

inline std::optional<RotatedPole> find_rotated_pole(const InputFile& file) {
  const Variable* mapping = file.find(file.subject().text_attribute("grid_mapping"));
  if (mapping == nullptr) return std::nullopt;
  const std::vector<double> latitude = mapping->number_attribute("grid_north_pole_latitude"),
                            longitude = mapping->number_attribute("grid_north_pole_longitude"),
                            north = mapping->number_attribute("north_pole_grid_longitude");
  if (latitude.empty() || longitude.empty()) return std::nullopt;
  return RotatedPole{{latitude[0], longitude[0]}, north.empty() ? 0 : north[0]};
}

inline double degrees_per_unit(const Variable& angle) {
  return is_among(clue(angle, "units"), "rad radian*") ? 1 / degree : 1;
}

class FileSites {
 public:
  /// Also turns the layout's rows to run northward and eastward.
  FileSites(const InputFile& file, FileLayout& layout, const ReadOptions& options)
      : file_(file), layout_(layout), pole_(find_rotated_pole(file)) {
    latitude_ = options.latitude.empty() ? find_angle(Role::north) : &file.named(options.latitude);
    longitude_ = options.longitude.empty() ? find_angle(Role::east) : &file.named(options.longitude);
    if (latitude_ == nullptr || !is_rotated(*latitude_)) pole_.reset();
    if (!has_rows()) return;
    for (const Variable* angle : {latitude_, longitude_}) {
      if (axis_of(angle) == nullptr) continue;
      const std::vector<double> line = read_line(file, *angle);
      const double step = std::remainder((line[1] - line[0]) * degrees_per_unit(*angle), 360);
      layout.set_reversed(angle->dimensions[0].id, step < 0);
    }
  }

  /// Whether the file tells all the columns apart. A zonal mean needs no longitude.
  [[nodiscard]] bool known() const {
    if (latitude_ == nullptr) return false;
    for (const Axis& axis : layout_.axes) {
      const bool placed = latitude_->has(axis.id) || (longitude_ != nullptr && longitude_->has(axis.id));
      if (axis.holds_columns() && axis.length > 1 && !placed) return false;
    }
    return true;
  }

  /// Whether they form a latitude-longitude grid.
  [[nodiscard]] bool has_rows() const {
    if (!known() || axis_of(latitude_) == axis_of(longitude_)) return false;
    return layout_.columns() == length_of(latitude_) * length_of(longitude_);
  }

  [[nodiscard]] const std::optional<RotatedPole>& pole() const { return pole_; }

  /// Of each column, as the file has them: rotated if there is a `pole`.
  [[nodiscard]] std::vector<Angles> stored() const {
    std::vector<Angles> sites(layout_.columns());
    for (const bool north : {true, false}) {
      const Variable* angle = north ? latitude_ : longitude_;
      if (angle == nullptr) continue;
      const ColumnValues values = read_columns(file_, layout_, *angle);
      const double size = degrees_per_unit(*angle);
      for (std::size_t column = 0; column < sites.size(); ++column) {
        std::size_t k = 0;  // a balloon drifts, and is placed where it was lowest
        while (k + 1 < values.levels && std::isnan(values.at(column, k))) ++k;
        (north ? sites[column].latitude : sites[column].longitude) = size * values.at(column, k);
      }
    }
    return sites;
  }

  [[nodiscard]] std::vector<Angles> on_earth() const {
    std::vector<Angles> sites = stored();
    if (pole_) {
      for (Angles& site : sites) site = pole_->to_true(site);
    }
    return sites;
  }

  /// With rows: the latitudes or longitudes, and how many columns apart their neighbours are.
  struct Line {
    std::vector<double> angles;
    std::size_t stride = 0;
  };

  [[nodiscard]] Line line(Role role) const {
    const Variable* angle = role == Role::north ? latitude_ : longitude_;
    if (angle == nullptr) return {{0.0}};
    FileLayout alone = layout_;
    Line result;
    for (Axis& axis : alone.axes) {
      if (!axis.holds_columns()) continue;
      result.stride = angle->has(axis.id) && axis.length > 1 ? 1 : result.stride * axis.length;
      if (!angle->has(axis.id)) axis.role = Role::fixed;
    }
    result.angles = read_columns(file_, alone, *angle).values;
    const double size = degrees_per_unit(*angle);
    for (double& value : result.angles) value *= size;
    return result;
  }

 private:
  /// The axis of an angle that varies along one axis of columns and no other, or null.
  [[nodiscard]] const Axis* axis_of(const Variable* angle) const {
    if (angle == nullptr || angle->dimensions.size() != 1) return nullptr;
    const Axis* axis = layout_.with_id(angle->dimensions[0].id);
    return axis != nullptr && axis->holds_columns() && axis->length > 1 ? axis : nullptr;
  }

  [[nodiscard]] std::size_t length_of(const Variable* angle) const {
    return axis_of(angle) == nullptr ? 1 : axis_of(angle)->length;
  }

  [[nodiscard]] const Variable* find_angle(Role role) const {
    const Variable* best = nullptr;
    int best_merit = -1;
    for (const Variable* other : file_.in_scope()) {
      if (!layout_.spans(*other) || (is_rotated(*other) && !pole_)) continue;
      const Axis* axis = axis_of(other);
      const bool own = axis != nullptr && axis->name == other->name;
      const bool in_degrees = own && axis->role == role && is_among(clue(*other, "units"), "deg*");
      if (angle_role(*other) != role && !in_degrees) continue;
      const int merit =
          4 * int{own} + 2 * int{layout_.varies_by_column(*other)} + int{is_listed_coordinate(file_, *other)};
      if (merit < best_merit) continue;
      best = other;
      best_merit = merit;
    }
    return best;
  }

  const InputFile& file_;
  const FileLayout& layout_;
  std::optional<RotatedPole> pole_;
  const Variable* latitude_ = nullptr;
  const Variable* longitude_ = nullptr;
};

}  // namespace fuse::detail::reading
