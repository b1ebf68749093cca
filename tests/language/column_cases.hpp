// Pairs expressions with plain loops over active columns, and runs them all in one kernel.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <fuse/fuse.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "language/active_columns.hpp"
#include "support/devices.hpp"

namespace fuse::testing {

using PlainLoop = std::function<Line(const ActiveColumn&)>;

/// The values that a statement must leave in a field; any other point must stay `untouched`.
struct ColumnCase {
  static constexpr double untouched = -777;

  std::string name;
  PlainLoop want;
  /// What a surface field gets in a column without cells.
  double when_empty;
  bool at_surface;
  int points;
  std::function<void()> reset;
  std::function<std::vector<double>()> read;

  void check(const std::vector<std::vector<ActiveColumn>>& columns, double tolerance) const {
    const std::vector<double> got = read();
    const int rows = static_cast<int>(got.size() / columns.size() / points);
    for (std::size_t line = 0; line < columns.size() * points; ++line) {
      const ActiveColumn& column = columns[line / points][line % points];
      Line expected(at_surface ? when_empty : untouched, rows);
      if (column.cells > 0) {
        const Line active = want(column);
        ASSERT_EQ(static_cast<int>(active.size()),
                  at_surface ? 1 : column.cells + rows - ActiveColumn::levels)
            << name;
        expected[std::slice(at_surface ? 0 : column.first, active.size(), 1)] = active;
      }
      for (int k = 0; k < rows; ++k) {
        const double value = got[line * rows + k];
        ASSERT_TRUE(value == expected[k] || (std::isnan(value) && std::isnan(expected[k])) ||
                    std::abs(value - expected[k]) < tolerance * std::max(1.0, std::abs(expected[k])))
            << name << " is " << value << ", not " << expected[k] << ", at level " << k << " and point "
            << column.point << " of " << column.cells << " cells from " << column.first;
      }
    }
  }
};

template <AnyGrid G>
class ColumnCases {
 public:
  explicit ColumnCases(const ActiveColumns<G>& sample) : sample_(sample) {}

  /// A new field that `run` compares with `want`.
  template <Location L, class... Axis>
  auto output(const std::string& name, L location, const PlainLoop& want, double when_empty, Axis... axis) {
    const auto field = make_field(sample_.box, location, axis..., name);
    cases_.push_back({name, want, when_empty, std::is_same_v<L, Surface>, (1 * ... * axis.count()),
                      [field] { field.from_host(std::vector(field.size(), ColumnCase::untouched)); },
                      [field] {
                        const auto values = field.to_host();
                        return std::vector<double>(values.begin(), values.end());
                      }});
    return field;
  }

  /// The statement that stores `x`, or its third component, in such a field.
  template <Expression X>
  auto operator()(const std::string& name, const X& x, const PlainLoop& want, double when_empty = no_value) {
    const detail::LocationAt<detail::place_of<X>> location;
    if constexpr (detail::is_vector<typename X::Value>) {
      return (*this)(name, component<3>(x), want, when_empty);
    } else if constexpr (detail::TreeOf<X>::width > 1) {
      return into(output(name, location, want, when_empty, sample_.axis)) = x;
    } else {
      return into(output(name, location, want, when_empty)) = x;
    }
  }

  /// The sum of `term` over the points of the axis.
  [[nodiscard]] PlainLoop summed(const PlainLoop& term) const {
    return [term, &sample = sample_](const ActiveColumn& column) {
      const auto& points = sample.points_of(column);
      Line total = term(points[0]);
      for (std::size_t point = 1; point < points.size(); ++point) total += term(points[point]);
      return total;
    };
  }

  template <Statement... S>
  void run(const S&... statements) const {
    fused_and_unfused([&] {
      for (const ColumnCase& one : cases_) one.reset();
      materialize(statements...);
      const double tolerance = std::is_same_v<typename G::Real, float> ? 2e-5 : 1e-12;
      for (const ColumnCase& one : cases_) one.check(sample_.columns, tolerance);
    });
  }

 private:
  const ActiveColumns<G>& sample_;
  std::vector<ColumnCase> cases_;
};

}  // namespace fuse::testing

/// A `PlainLoop` of one expression, in which `p` is the column.
#define FUSE_PLAIN(...) [&]([[maybe_unused]] const ActiveColumn& p) -> Line { return __VA_ARGS__; }
