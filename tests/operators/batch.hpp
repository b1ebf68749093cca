// Runs many cases in one call, so that they cost one kernel to compile.
#pragma once

#include <cstddef>
#include <functional>
#include <fuse/fuse.hpp>
#include <limits>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/operator_checks.hpp"

namespace fuse::testing {

class Batch {
 public:
  /// The statement that stores `build()` in a new field, or an empty one if building it throws.
  template <class Build>
  auto add(const char* name, const Build& build) {
    using X = decltype(build());
    using Result = Field<typename X::Grid, detail::LocationAt<X::Tree::place>, typename X::Value>;
    using Assignment = decltype(into(std::declval<Result>()) = build());
    try {
      const X x = build();
      return into(new_result<Result>(name, x.grid())) = x;
    } catch (const Error& error) {
      refuse(name, error);
      return Assignment(together().node);
    }
  }

  template <Statement... S>
  void run(const S&... statements) {
    materialize(statements...);
  }

  [[nodiscard]] Outcomes outcomes() const {
    Outcomes all = refused_;
    for (const auto& [name, read] : readers_) all[name].values = read();
    return all;
  }

 private:
  void refuse(const char* name, const Error& error) { refused_[name].refusal = error.what(); }

  template <class Result>
  Result new_result(const char* name, const typename Result::Grid& grid) {
    using V = typename Result::Value;
    // A point that is never written must not pass for a zero.
    const Result result =
        make_field<V>(grid, typename Result::Location{}, name).fill([](const Position& /*at*/) {
          return V{std::numeric_limits<typename Result::Grid::Real>::quiet_NaN()};
        });
    readers_[name] = [result, rows = grid.count(typename Result::Location{})] {
      return flat(result.to_host(), rows);
    };
    return result;
  }

  template <class V>
  static std::vector<double> flat(const std::vector<V>& points, std::size_t rows) {
    if constexpr (std::is_floating_point_v<V>) {
      return {points.begin(), points.end()};
    } else {
      std::vector<double> values(points.size() * V::size);
      for (std::size_t i = 0; i < points.size(); ++i) {
        for (int axis = 0; axis < V::size; ++axis)
          values[(i / rows * V::size + axis) * rows + i % rows] = points[i][axis];
      }
      return values;
    }
  }

  std::map<std::string, std::function<std::vector<double>()>> readers_;
  Outcomes refused_;
};

}  // namespace fuse::testing

/// An argument of `batch.run`, where `batch` is a `Batch` in scope.
#define FUSE_CASE(name, ...) batch.add(name, [&] { return __VA_ARGS__; })
