// What the variables of an output file are computed from.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <fuse/field/field_data.hpp>
#include <fuse/io/output/options.hpp>

namespace fuse::detail {

/// A field or an expression, without its type.
struct OutputSource {
  GridPointer grid;
  bool flat = true;
  /// Whether the grid has active levels.
  bool partial = false;
  ArrayShape shape;
  /// One for each scalar. A vector's are east and north, up, or all three.
  std::vector<Quantity> quantities;
  std::function<FieldPointer()> evaluate;
  /// The heights of its points, if they follow the state.
  std::function<FieldPointer()> evaluate_heights = {};
  /// The variable that holds those heights, which may be this one.
  std::string altitude = {};
};

/// Adds a source for the heights of each grid and location whose layers follow the state.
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

}  // namespace fuse::detail
