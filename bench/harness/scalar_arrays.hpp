// Fills and samples the scalar arrays that store fields, whatever their precision and device.
#pragma once

#include <cstdint>
#include <functional>
#include <fuse/field/field_data.hpp>
#include <memory>
#include <vector>

namespace bench {

using fuse::detail::Access;
using fuse::detail::GridData;
using fuse::detail::ScalarArray;
using ScalarArrays = std::vector<std::shared_ptr<const ScalarArray>>;

template <class Field>
concept StoredField = requires(const Field& field) { field.to_host(); };

/// Lists the scalar arrays of the fields in order. A field of vectors has one for each component.
template <StoredField... Fields>
ScalarArrays arrays_of(const Fields&... fields) {
  ScalarArrays arrays;
  const auto add = [&](const fuse::detail::FieldData& field) {
    for (const auto& array : field.arrays) arrays.push_back(array);
  };
  (add(*Access::inside(fields)), ...);
  return arrays;
}

/// Makes a field of the type `Field` that shares one scalar array.
template <StoredField Field>
Field field_of(const fuse::detail::GridPointer& grid, const std::shared_ptr<const ScalarArray>& array) {
  using fuse::detail::FieldData;
  return Access::make<Field>(std::make_shared<const FieldData>(FieldData{grid, {array}}));
}

/// Returns a function that copies each of `from` to the array at the same index of `to`, which may be longer.
/// It runs no kernel.
std::function<void()> copier(const GridData& grid, const ScalarArrays& from, const ScalarArrays& to);

inline bool is_double(const GridData& grid) { return grid.real == fuse::detail::ScalarType::float64; }

/// Counts the bytes of the values without their padding, as the planner does.
std::int64_t bytes_of(const ScalarArrays& arrays);

/// Picks the sampled columns, which are those that get checked. They are a few thousand of the `count`, in
/// runs that are spread evenly from the first column to the last.
std::vector<std::int64_t> sample_columns(std::int64_t count);

/// Returns the lowest `rows` values of each sampled column, one column after another.
std::vector<double> read_sample(const GridData& grid, const ScalarArray& array, int rows);

/// Returns all the values of the given columns, one column after another.
std::vector<double> read_columns(const GridData& grid, const ScalarArray& array,
                                 const std::vector<std::int64_t>& columns);

/// Calls `value(level)` for about a thousand columns, and repeats those columns on the device. That is fast
/// at any size.
void fill_repeating(const GridData& grid, const ScalarArray& array, const std::function<double(int)>& value);

}  // namespace bench
