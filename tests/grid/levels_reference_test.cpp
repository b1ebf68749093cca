// CTest label: reference-operators
// Host only
#include <gtest/gtest.h>

#include <concepts>
#include <string>
#include <vector>

#include <fuse/grid/stretched_levels.hpp>

#include "support/reference_file.hpp"

namespace fuse::testing {
namespace {

struct Arguments {
  int count;
  double bottom;
  double top;
  std::vector<double> parameters;

  /// The reference measures thicknesses against the top's height, where it should use the depth.
  [[nodiscard]] double thickness(int index) const { return parameters.at(index) * (top - bottom) / top; }
};

/// Compares every mesh in the file whose name starts with `kind`.
template <std::invocable<const Arguments&> Make>
void expect_meshes(const std::string& kind, double tolerance, Make make) {
  const ReferenceFile file("vertical_meshes");
  const std::string suffix = "_args";
  int compared = 0;
  for (const std::string& record : file.names()) {
    if (!record.starts_with(kind) || !record.ends_with(suffix)) continue;
    const std::vector<double>& values = file[record];
    const Levels levels = make({.count = static_cast<int>(values.at(0)),
                                .bottom = values.at(1),
                                .top = values.at(2),
                                .parameters = {values.begin() + 3, values.end()}});
    const std::string mesh = record.substr(0, record.size() - suffix.size());
    EXPECT_LE(scaled_error(levels.faces(), file[mesh + "_z_f"]), tolerance) << mesh;
    ++compared;
  }
  EXPECT_GT(compared, 0);
}

TEST(ReferenceMeshes, Uniform) {
  expect_meshes("uniform", 1e-13,
                [](const Arguments& a) { return uniform_levels(a.count, a.bottom, a.top); });
}

TEST(ReferenceMeshes, Exponential) {
  expect_meshes("exponential", 1e-13, [](const Arguments& a) {
    return exponential_levels(a.count, a.bottom, a.top, a.parameters.at(0));
  });
}

// The reference stops solving for the parameters of these two early; the tolerances are the ones it states.
TEST(ReferenceMeshes, Graded) {
  expect_meshes("generalized", 1e-5, [](const Arguments& a) {
    return graded_levels(a.count, a.bottom, a.top, a.thickness(0), a.thickness(1));
  });
}

TEST(ReferenceMeshes, Tanh) {
  expect_meshes("tanh", 1e-6,
                [](const Arguments& a) { return tanh_levels(a.count, a.bottom, a.top, a.thickness(0)); });
}

}  // namespace
}  // namespace fuse::testing
