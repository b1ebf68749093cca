// Prints the values of a field or an expression. The operators are templates over the stream's traits, so
// that only a file that prints needs <ostream>.
#pragma once

#include <cstdint>
#include <cstdio>
#include <iosfwd>
#include <string>
#include <type_traits>
#include <vector>

#include <fuse/run/array_text.hpp>
#include <fuse/run/materialize.hpp>

namespace fuse {
namespace detail {

/// A value with several scalars gives them all, in parentheses.
template <class V>
std::string value_text(const V& value, int digits) {
  std::string text;
  for_each_scalar(value, [&]<class T>(const T& scalar, int index) {
    if (index > 0) text += ", ";
    if constexpr (std::is_same_v<T, bool>) {
      text += scalar ? "true" : "false";
    } else if constexpr (std::is_same_v<T, int>) {
      text += std::to_string(scalar);
    } else {
      char number[32];
      std::snprintf(number, sizeof number, "%.*g", digits < 17 ? digits : 17, static_cast<double>(scalar));
      text += __builtin_isnan(scalar) ? "nan" : number;
    }
  });
  return Scalar<V> ? text : "(" + text + ")";
}

inline constexpr std::int64_t all_columns = -1;

/// What `one_column` returns.
template <class X>
struct OneColumn {
  X whole;
  std::int64_t column;
};

inline namespace FUSE_DETAIL_COMPILER {

/// A field that holds the values of `x`. An infinity or a NaN may be just what the user wants to see, so
/// `check_finite` does not look at it.
template <class X>
auto field_to_print(const X& x) {
  if constexpr (is_field<X>) {
    return x;
  } else {
    const auto field = field_for(x, "printed values");
    const_cast<FieldData&>(*Access::inside(field)).checked = false;
    materialize(field, x);
    return field;
  }
}

template <class X>
std::string values_text(const X& x, std::int64_t column, int digits) try {
  const HeldExceptions held;
  const auto field = field_to_print(x);
  using F = std::remove_const_t<decltype(field)>;
  using L = typename F::Location;
  constexpr bool shared = F::layout == Layout::profile, levels = has_levels<L::place>;
  const auto values = field.to_host();
  const ScalarArray& array = Access::inside(field)->front();
  const int points = Access::inside(field)->points();
  const std::int64_t per_column = std::int64_t{points} * array.rows;

  std::vector<typename F::Grid::Real> active;
  if constexpr (has_range<typename F::Grid> && levels) {
    if (!shared || column != all_columns) active = materialize(broadcast(field.grid(), L{}, 1)).to_host();
  }

  std::vector<std::int64_t> extents;
  if (!shared && column == all_columns) extents.push_back(array.columns);
  if (has_axis(F::layout)) extents.push_back(points);
  if (levels) extents.push_back(array.rows);
  const std::int64_t first = column == all_columns ? 0 : column * per_column;
  return ArrayText(extents)([&](std::int64_t offset) -> std::string {
    const std::int64_t index = first + offset;
    if (!active.empty() && active[index / per_column * array.rows + index % array.rows] == 0) return "--";
    return value_text<typename F::Value>(values[shared ? offset : index], digits);
  });
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail

/// One column of `x`, for printing. Columns are numbered from 0 on each rank.
template <Expression X>
[[nodiscard]] detail::OneColumn<X> one_column(const X& x, std::int64_t column) {
  const std::int64_t count = x.grid().columns().count();
  if (column < 0 || column >= count)
    detail::refuse({"one_column: there is no column ", column, " among ", count});
  return {x, column};
}

inline namespace FUSE_DETAIL_COMPILER {

/// Prints a row for each column, from the bottom up, with the stream's precision. It computes an expression,
/// and waits for the device.
template <class Traits, Expression X>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const X& x) {
  return stream << detail::values_text(x, detail::all_columns, static_cast<int>(stream.precision()));
}

template <class Traits, class X>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const detail::OneColumn<X>& x) {
  return stream << detail::values_text(x.whole, x.column, static_cast<int>(stream.precision()));
}

}  // namespace FUSE_DETAIL_COMPILER

/// Says what to write for a list.
template <class Traits, Expression X>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const std::vector<X>& /*list*/) {
  static_assert(detail::never<X>, "fuse: << takes one field or expression; print each item of the list");
  return stream;
}

}  // namespace fuse
