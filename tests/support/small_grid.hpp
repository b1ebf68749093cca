// Small fields of known values, and plain loops over them.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <fuse/fuse.hpp>

namespace fuse::testing {

template <class Real = double>
Grid<Real> small_grid(const Device& device, std::int64_t columns = 5, int levels = 11) {
  return {Columns(columns), uniform_levels(levels, 0, levels), device};
}

/// A whole number, different at each point of a small grid, so that sums and halves of it are exact.
inline double ramp(std::int64_t column, int k) { return 1 + 200.0 * column + 1.0 * k * k; }

template <class G, Location L = Centers>
Field<G, L> ramp_field(const G& grid, const std::string& name = {}, double factor = 1, L location = {}) {
  return make_field(grid, location, name).fill([=](const Position& p) {
    return factor * ramp(p.column, p.level);
  });
}

/// `value(column, k)` in the order of `field.to_host()`.
template <class F, class Function>
std::vector<typename F::Value> table_like(const F& field, const Function& value) {
  std::vector<typename F::Value> values;
  values.reserve(field.size());
  const int rows = field.grid().count(typename F::Location{});
  for (std::size_t index = 0; index < field.size(); ++index) {
    values.push_back(static_cast<typename F::Value>(
        value(static_cast<int>(index / rows), static_cast<int>(index % rows))));
  }
  return values;
}

/// Whether each value of `field` is exactly `value(column, k)`.
template <class F, class Function>
::testing::AssertionResult holds(const F& field, const Function& value) {
  const auto got = field.to_host();
  const auto want = table_like(field, value);
  for (std::size_t index = 0; index < want.size(); ++index) {
    if (got[index] == want[index]) continue;
    return ::testing::AssertionFailure()
           << field.name() << "[" << index << "] is " << ::testing::PrintToString(got[index]) << ", not "
           << ::testing::PrintToString(want[index]);
  }
  return ::testing::AssertionSuccess();
}

/// Whether `field` is `factor` times the ramp, plus `offset`.
template <class F>
::testing::AssertionResult holds_ramp(const F& field, double factor, double offset = 0) {
  return holds(field, [=](int column, int k) { return factor * ramp(column, k) + offset; });
}

}  // namespace fuse::testing
