// Boxes of elements, and plain loops over them that know nothing of the library's connectivity.
#pragma once

#include <cmath>
#include <cstddef>
#include <fuse/horizontal.hpp>
#include <map>
#include <numbers>
#include <random>
#include <vector>

#include "support/scaled_error.hpp"

namespace fuse::testing {

template <class Real = double>
Grid<Real> box_grid(const Device& device, int east, int north, int nodes, int levels) {
  return {periodic_box({{east, north}, nodes, {3.0 * east, 2.0 * north}}), uniform_levels(levels, 0, levels),
          device};
}

template <class G, Location L = Centers>
Field<G, L> noise(const G& grid, unsigned seed, L location = {}) {
  std::mt19937 generator(seed);
  return make_field(grid, location).fill([&](const Position&) {
    return std::uniform_real_distribution<double>(0.5, 1.5)(generator);
  });
}

/// The columns at each place, found from their coordinates.
inline std::vector<std::vector<int>> coinciding(const Columns& columns, double width = 0, double length = 0) {
  std::map<std::array<long, 3>, std::vector<int>> places;
  const auto rounded = [](double x) { return std::lround(1e6 * x + 0.123); };
  for (int column = 0; column < columns.count(); ++column) {
    const Site site = columns.site(column);
    const double phi = site.latitude * std::numbers::pi / 180,
                 lambda = site.longitude * std::numbers::pi / 180;
    places[width > 0 ? std::array{rounded(site.x) % rounded(width), rounded(site.y) % rounded(length), 0L}
                     : std::array{rounded(std::cos(phi) * std::cos(lambda)),
                                  rounded(std::cos(phi) * std::sin(lambda)), rounded(std::sin(phi))}]
        .push_back(column);
  }
  std::vector<std::vector<int>> found;
  found.reserve(places.size());
  for (const auto& [place, copies] : places) found.push_back(copies);
  return found;
}

inline double area_of(const Site& site) {
  return site.frame[0][0] * site.frame[1][1] - site.frame[0][1] * site.frame[1][0];
}

inline std::vector<double> plain_dss(const Columns& columns, const std::vector<std::vector<int>>& nodes,
                                     std::vector<double> values) {
  const std::size_t rows = values.size() / columns.count();
  for (const std::vector<int>& copies : nodes) {
    for (std::size_t k = 0; k < rows; ++k) {
      double sum = 0, area = 0;
      for (const int column : copies) {
        sum += area_of(columns.site(column)) * values[column * rows + k];
        area += area_of(columns.site(column));
      }
      for (const int column : copies) values[column * rows + k] = sum / area;
    }
  }
  return values;
}

}  // namespace fuse::testing
