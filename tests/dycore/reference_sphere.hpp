// The grid of a `sphere` file, and comparisons with its records.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <fuse/horizontal.hpp>
#include <string>
#include <vector>

#include "support/reference_file.hpp"

namespace fuse::testing {

inline constexpr double sphere_tolerance = 1e-10;

inline CubedSphere sphere_of(const ReferenceFile& file) {
  return {static_cast<int>(file.scalar("ne")), static_cast<int>(file.scalar("nq")), file.scalar("radius")};
}

inline Grid<double, Terrain> sphere_grid(const ReferenceFile& file, const Device& device) {
  const Columns columns = cubed_sphere(sphere_of(file));
  return {columns, Levels(file["z_ref_f"]), columns.ground(file["z_surface"]), device};
}

/// Each scalar of the field against one record, relative to that record's largest value or to `scale`.
template <class F>
void expect_records(const F& field, const ReferenceFile& file, const std::vector<std::string>& records,
                    double scale = 0) {
  const auto values = field.to_host();
  ASSERT_EQ(records.size(), detail::scalar_count<typename F::Value>);
  std::vector<std::vector<double>> scalars(records.size());
  for (const auto& value : values)
    detail::for_each_scalar(value, [&](double x, int index) { scalars[index].push_back(x); });
  for (std::size_t index = 0; index < records.size(); ++index) {
    const std::vector<double>& want = file[records[index]];
    EXPECT_LE(scaled_error(scalars[index], want, scale > 0 ? scale : max_magnitude(want)), sphere_tolerance)
        << records[index];
  }
}

template <class State>
void expect_state(const State& Y, const ReferenceFile& file, const std::string& prefix, double u3_scale = 0) {
  expect_records(Y.rho, file, {prefix + "rho_c"});
  expect_records(Y.rho_e, file, {prefix + "rhoe_c"});
  expect_records(Y.uh, file, {prefix + "u1_c", prefix + "u2_c"});
  expect_records(Y.u3, file, {prefix + "u3_f"}, u3_scale);
}

}  // namespace fuse::testing
