// The definitions of variable.hpp.
#pragma once

#include <cstdint>
#include <utility>

#include <fuse/core/macros.hpp>
#include <fuse/io/output/checks.hpp>
#include <fuse/io/output/file.hpp>
#include <fuse/io/output/variable.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE std::vector<Quantity> quantities_for(int scalars, std::vector<Quantity> given) {
  const auto absent = [](const Quantity& last) { return last.name.empty() && last.units.empty(); };
  while (given.size() > 1 && absent(given.back())) given.pop_back();
  for (const Quantity& quantity : given) check_quantity(quantity);
  if (std::cmp_equal(given.size(), scalars)) return given;
  const auto [name, units, long_name, standard_name] = given[0];
  if (given.size() > 1)
    refuse({"'", name, "' has ", scalars, scalars == 1 ? " component" : " components", ", but ", given.size(),
            " names"});
  if (!standard_name.empty())
    refuse({"CF has standard names for components only, so give each component of '", name,
            "' its own Quantity"});
  const char* const directions[] = {"east", "north", "up"};
  given.clear();
  for (int axis = 0; axis < scalars; ++axis) {
    given.push_back({text({name, "_", directions[axis]}), units,
                     text({directions[axis], "ward ", long_name.empty() ? name : long_name})});
  }
  return given;
}

FUSE_DETAIL_ONCE void fill_with_missing(const FieldData& field) {
  for (const auto& array : field.arrays) {
    HostArray host(*array);
    for (std::int64_t column = 0; column < array->columns; ++column) {
      for (int point = 0; point < array->points(); ++point) {
        for (int k = 0; k < array->rows; ++k) host.set(column, k, missing_output(array->shape.type), point);
      }
    }
    host.upload(*field.grid);
  }
}

}  // namespace fuse::detail
