// Host only
// Writes a map of one continent with a steep range, amid a deep ocean, to the file that the first argument
// names. With a second argument, the ocean is marked as missing.
#include <cmath>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <vector>

#include "io/sample_file.hpp"

int main(int count, char** arguments) try {
  if (count != 2 && count != 3) return 2;
  const double ocean = count == 3 ? -1 : -4000;
  std::vector<double> latitudes, longitudes, heights;
  for (int row = 0; row < 90; ++row) latitudes.push_back(2 * row - 89.5);
  for (int column = 0; column < 180; ++column) longitudes.push_back(2 * column + 20.5);
  for (const double north : latitudes) {
    for (const double east : longitudes) {
      const double distance = std::hypot(north - 35, east - 90);
      heights.push_back(distance < 20 ? 5000 : (distance < 50 ? 300 : ocean));
    }
  }
  const examples::SampleFile sample({{"y", 90}, {"x", 180}});
  sample.add("y", {0}, "degrees_north", latitudes);
  sample.add("x", {1}, "degrees_east", longitudes);
  sample.add("relief", {0, 1}, "METERS", heights);
  std::filesystem::copy_file(sample.path(), arguments[1], std::filesystem::copy_options::overwrite_existing);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
