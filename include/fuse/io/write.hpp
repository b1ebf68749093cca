// Writes fields and expressions to NetCDF files that follow the CF conventions. Link with fuse::netcdf.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/fuse.hpp>
#include <fuse/io/checkpoint.hpp>
#include <fuse/io/output/series.hpp>

namespace fuse {
namespace detail {

template <class V>
concept OutputValue = Scalar<V> || (is_vector<V> && Scalar<typename V::Component>);

/// One quantity for each scalar, from those that were given.
inline std::vector<Quantity> quantities_for(int scalars, std::vector<Quantity> given) {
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

/// A statement leaves inactive points as they are, so these stay missing.
inline void fill_with_missing(const FieldData& field) {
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

/// A vector as its physical components, and anything else as it is.
template <Expression X>
auto in_output_basis(const X& x) {
  using V = typename X::Value;
  if constexpr (is_vector<V>) {
    if constexpr (V::basis != Basis::physical) {
      return in_basis<Basis::physical, V::axes>(x);
    } else {
      return x;
    }
  } else {
    return x;
  }
}

inline namespace FUSE_DETAIL_COMPILER {

/// A function that computes `x` into a new field.
template <Expression X>
auto evaluator_of(const X& x, const std::string& name) {
  return [x, name] {
    const auto field = field_for(x, name);
    if (has_range<typename X::Grid>) fill_with_missing(*Access::inside(field));
    materialize(field, x);
    return Access::inside(field);
  };
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail

/// What `output_variable` makes.
class OutputVariable {
  friend detail::Access;
  explicit OutputVariable(detail::OutputSource source) : inside_(std::move(source)) {}
  detail::OutputSource inside_;
};

inline namespace FUSE_DETAIL_COMPILER {

/// A scalar or vector field or expression, which is evaluated anew for each record. A vector gives its
/// physical components along the axes that it has. They take a quantity each, or else share one, whose name
/// gets "_east", "_north" and "_up".
template <Expression X>
  requires detail::OutputValue<typename X::Value>
[[nodiscard]] OutputVariable output_variable(const X& x, const Quantity& quantity,
                                             const Quantity& second = {}, const Quantity& third = {}) try {
  using G = typename X::Grid;
  using V = typename X::Value;
  auto values = detail::in_output_basis(x);
  using Values = decltype(values);
  detail::OutputSource source;
  source.grid = detail::Access::inside(x.grid());
  source.flat = detail::is_stored_as<G, Flat> || detail::is_stored_as<G, Periodic>;
  source.partial = detail::has_range<G>;
  source.quantities = detail::quantities_for(detail::scalar_count<V>, {quantity, second, third});
  if constexpr (detail::is_field<X>) {
    if (detail::Access::inside(x)->front().shape.local)
      detail::refuse(
          {"'", quantity.name, "' is a local variable, which has no values to write; use make_field"});
  }
  if constexpr (detail::is_field<Values> && !detail::has_range<G>) {
    source.shape = detail::Access::inside(values)->front().shape;
    source.evaluate = [field = detail::Access::inside(values)] { return field; };
  } else {
    source.shape.type = detail::scalar_types<V>()[0];
    source.shape.place = detail::place_of<Values>;
    source.shape.points = detail::lift(values).capture->points;
    source.evaluate = detail::evaluator_of(values, quantity.name);
  }
  if constexpr (detail::TraitsOf<G>::layered && detail::has_levels<detail::place_of<Values>>) {
    const auto heights = height(x.grid(), detail::LocationAt<detail::place_of<Values>>{});
    if (!source.shape.profile) source.evaluate_heights = detail::evaluator_of(heights, "altitude");
  }
  return detail::Access::make<OutputVariable>(std::move(source));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER

/// A file that gets a record of its variables at each `write`. It is complete after each, and needs no
/// closing. No other `Output` can write the file while this one lives. Making one and writing to it are
/// collective.
class Output {
 public:
  /// Creates a file that has no records. One that exists is refused, unless the options say to append or to
  /// overwrite.
  Output(const std::string& path, const std::vector<OutputVariable>& variables,
         const OutputOptions& options = {}) try {
    const detail::HeldExceptions held;
    std::vector<detail::OutputSource> sources;
    sources.reserve(variables.size());
    for (const OutputVariable& variable : variables) sources.push_back(detail::Access::inside(variable));
    series_ = std::make_unique<detail::OutputSeries>(path, std::move(sources), options);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// Adds the present values, at a time later than that of the call before. If it throws, the file has no
  /// part of the record.
  void write(double seconds) try {
    const detail::HeldExceptions held;
    series_->write(seconds);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

 private:
  std::unique_ptr<detail::OutputSeries> series_;
};

}  // namespace fuse
