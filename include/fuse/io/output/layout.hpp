// The dimensions, variables and attributes of an output file, as the CF conventions want them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fuse/grid/point_geometry.hpp>
#include <fuse/io/output/options.hpp>
#include <fuse/io/output/source.hpp>

namespace fuse::detail {

struct OutputDimension {
  std::string name;
  /// The length is 0 for the time axis, which grows.
  std::size_t length;
};

struct OutputAttribute {
  std::string name;
  /// An attribute with an empty value is not written.
  std::string value;
};

/// One variable of the file.
struct OutputArray {
  std::string name;
  std::vector<OutputDimension> dimensions;
  std::vector<OutputAttribute> attributes;
  /// The values of a coordinate that the first rank can compute alone. Other variables leave this empty.
  std::vector<double> values = {};
  ScalarType type = ScalarType::float64;
  /// Whether the variable gets a `_FillValue` attribute.
  bool may_be_missing = false;

  [[nodiscard]] bool has_time() const { return dimensions.front().length == 0; }
  /// The size of the variable, or of one record of it if it has a time axis.
  [[nodiscard]] std::uint64_t bytes() const {
    std::uint64_t product = size_of(type);
    for (const OutputDimension& dimension : dimensions)
      product *= dimension.length == 0 ? 1 : dimension.length;
    return product;
  }
};

/// Where layers move with the state, the file needs their heights in each record. This adds a source for
/// those heights, once for each such grid and location, and tells the other sources its name.
inline std::vector<OutputSource> with_layer_altitudes(std::vector<OutputSource> sources) {
  std::vector<OutputSource> added;
  for (OutputSource& source : sources) {
    if (!source.evaluate_heights) continue;
    const Place place = source.shape.place;
    int earlier = 0;
    for (const OutputSource& other : added) {
      if (other.shape.place != place) continue;
      ++earlier;
      if (other.grid == source.grid) source.altitude = other.altitude;
    }
    if (!source.altitude.empty()) continue;
    source.altitude = text({place == Place::centers ? "layer_altitude" : "layer_altitude_face",
                            earlier == 0 ? "" : text({"_", earlier + 1})});
    OutputSource& heights = added.emplace_back(source);
    heights.shape = {source.grid->real, place};
    heights.quantities = {{source.altitude, "m", "present height", "altitude"}};
    heights.evaluate = source.evaluate_heights;
  }
  sources.insert(sources.end(), added.begin(), added.end());
  return sources;
}

/// The list of all variables in the file, coordinates included, in the order in which they are defined.
class OutputLayout {
 public:
  OutputLayout(const GridData& grid, const std::vector<OutputSource>& sources, const OutputOptions& options)
      : grid_(grid), flat_(sources[0].flat) {
    for (const OutputSource& source : sources) has_layers_ = has_layers_ || !source.altitude.empty();
    options.latitudes > 0 ? add_latitudes_and_longitudes(options) : add_columns(grid.columns.whole());
    for (const Place place : {Place::centers, Place::faces}) add_levels(place);
    for (const OutputSource& source : sources) add_variables(source);
    finish(options);
  }

  [[nodiscard]] const std::vector<OutputArray>& arrays() const { return arrays_; }

  /// The variable of this name, or null.
  [[nodiscard]] const OutputArray* find(const std::string& name) const {
    for (const OutputArray& array : arrays_) {
      if (array.name == name) return &array;
    }
    return nullptr;
  }

  static std::string altitude_name(Place place) {
    return place == Place::centers ? "altitude" : "altitude_face";
  }

 private:
  void add_variables(const OutputSource& source) {
    const ArrayShape& shape = source.shape;
    std::vector<OutputDimension> dimensions{{"time", 0}};
    if (shape.points > 0) dimensions.push_back({text({"point_", shape.points}), std::size_t(shape.points)});
    if (shape.place != Place::surface) dimensions.push_back(vertical(shape.place));
    const bool is_altitude = source.altitude == source.quantities[0].name;
    std::string coordinates;
    if (!shape.profile) {
      dimensions.insert(dimensions.end(), horizontal_.begin(), horizontal_.end());
      std::string altitude = is_altitude ? "" : source.altitude;
      if (source.altitude.empty() && !flat_ && shape.place != Place::surface) {
        add_altitude(shape.place);
        altitude = altitude_name(shape.place);
      }
      coordinates =
          text({altitude, altitude.empty() || column_coordinates_.empty() ? "" : " ", column_coordinates_});
    }
    const bool has_area = !shape.profile && horizontal_.size() == 1;
    for (const auto& [name, units, long_name, standard_name] : source.quantities) {
      arrays_.push_back({.name = name,
                         .dimensions = dimensions,
                         .attributes = {{"units", units},
                                        {"long_name", long_name.empty() ? name : long_name},
                                        {"standard_name", standard_name},
                                        {"positive", is_altitude ? "up" : ""},
                                        {"coordinates", coordinates},
                                        {"cell_measures", has_area ? "area: cell_area" : ""}},
                         .type = shape.type,
                         .may_be_missing = source.has_active_levels || shape.type != ScalarType::int32});
    }
  }

  /// Adds the time, and checks that no name is used twice. The time is the last variable of each record, so a
  /// record that was cut short has a wrong time, by which it can be recognised.
  void finish(const OutputOptions& options) {
    arrays_.push_back({"time",
                       {{"time", 0}},
                       {{"units", "seconds since " + options.start},
                        {"calendar", options.calendar},
                        {"standard_name", "time"},
                        {"axis", "T"}}});
    for (const OutputArray& array : arrays_) {
      bool taken = find(array.name) != &array;
      for (const OutputArray& other : arrays_) {
        for (const OutputDimension& dimension : other.dimensions)
          taken = taken || (dimension.name == array.name && array.has_time() && array.name != "time");
      }
      if (taken)
        refuse({"the name '", array.name, "' is taken by another variable, a coordinate or a dimension"});
    }
  }

  [[nodiscard]] OutputDimension vertical(Place place) const {
    return {place == Place::centers ? "z" : "z_face", static_cast<std::size_t>(grid_.rows(place))};
  }

  void add_latitudes_and_longitudes(const OutputOptions& options) {
    std::vector<double> north(options.latitudes), east(options.longitudes);
    for (int row = 0; row < options.latitudes; ++row) north[row] = 180.0 * row / (options.latitudes - 1) - 90;
    for (int step = 0; step < options.longitudes; ++step) east[step] = 360.0 * step / options.longitudes;
    horizontal_ = {{"lat", north.size()}, {"lon", east.size()}};
    arrays_.push_back({"lat",
                       {horizontal_[0]},
                       {{"units", "degrees_north"}, {"standard_name", "latitude"}, {"axis", "Y"}},
                       north});
    arrays_.push_back({"lon",
                       {horizontal_[1]},
                       {{"units", "degrees_east"}, {"standard_name", "longitude"}, {"axis", "X"}},
                       east});
  }

  void add_columns(const Columns& whole) {
    horizontal_ = {{"column", static_cast<std::size_t>(whole.count())}};
    const auto add = [&](const char* name, const char* units, const OutputAttribute& meaning,
                         double (*number)(const Site&)) {
      std::vector<double> values(grid_.columns.rank() == 0 ? whole.count() : 0);
      for (std::size_t column = 0; column < values.size(); ++column)
        values[column] = number(whole.site(column));
      arrays_.push_back({name, horizontal_, {{"units", units}, meaning}, std::move(values)});
    };
    add("lat", "degrees_north", {"standard_name", "latitude"},
        [](const Site& site) { return site.latitude; });
    add("lon", "degrees_east", {"standard_name", "longitude"},
        [](const Site& site) { return site.longitude; });
    add("cell_area", "m2", {"standard_name", "cell_area"},
        [](const Site& site) { return site.weight * frame_area({.frame = site.frame}); });
    column_coordinates_ = "lat lon";
    if (elements_of(whole).box_rows == 0) return;
    add("x", "m", {"long_name", "distance east of the corner"}, [](const Site& site) { return site.x; });
    add("y", "m", {"long_name", "distance north of the corner"}, [](const Site& site) { return site.y; });
    column_coordinates_ += " x y";
  }

  void add_levels(Place place) {
    const bool cells = place == Place::centers;
    std::vector<double> heights(grid_.rows(place));
    for (int k = 0; k < grid_.rows(place); ++k) heights[k] = reference_level(grid_, place, k).height;
    arrays_.push_back(
        {vertical(place).name,
         {vertical(place)},
         {{"units", "m"},
          {"long_name", text({"height of cell ", cells ? "centres" : "faces", flat_ ? "" : " without terrain",
                              has_layers_ ? ", before the layers move" : ""})},
          {"positive", "up"},
          {"axis", "Z"},
          {"bounds", cells ? "z_bounds" : ""}},
         heights});
    if (!cells) return;
    std::vector<double> bounds(2 * heights.size());
    for (std::size_t index = 0; index < bounds.size(); ++index)
      bounds[index] = grid_.levels.faces()[(index + 1) / 2];
    arrays_.push_back({"z_bounds", {vertical(place), {"bounds", 2}}, {}, bounds});
  }

  /// Adds the heights of all centres or all faces. They take as much room as a field, so they are added only
  /// when a variable needs them.
  void add_altitude(Place place) {
    if (std::exchange(has_altitude_[place == Place::faces ? 1 : 0], true)) return;
    std::vector<OutputDimension> dimensions{vertical(place)};
    dimensions.insert(dimensions.end(), horizontal_.begin(), horizontal_.end());
    arrays_.push_back({.name = altitude_name(place),
                       .dimensions = dimensions,
                       .attributes = {{"units", "m"}, {"standard_name", "altitude"}, {"positive", "up"}},
                       .type = grid_.real});
  }

  const GridData& grid_;
  /// False if the heights of the stored grid differ from column to column.
  bool flat_;
  /// Whether any variable lies on layers that move.
  bool has_layers_ = false;
  bool has_altitude_[2] = {};
  std::vector<OutputDimension> horizontal_;
  /// The variables that say where a column stands, as CF's `coordinates` attribute lists them.
  std::string column_coordinates_;
  std::vector<OutputArray> arrays_;
};

}  // namespace fuse::detail
