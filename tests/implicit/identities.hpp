// Pairs of expressions that must agree, many to a call so that they cost one kernel to compile.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <fuse/fuse.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "implicit/seeded.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {

template <class V>
std::vector<double> scalars_of(const std::vector<V>& points) {
  if constexpr (std::is_floating_point_v<V>) {
    return {points.begin(), points.end()};
  } else {
    std::vector<double> values;
    for (const V& point : points) {
      for (int axis = 0; axis < V::size; ++axis) values.push_back(point[axis]);
    }
    return values;
  }
}

/// A new field, `distance` along `direction` from `x`. It is computed on the host, and so costs no kernel.
template <class F>
F moved(const F& x, const F& direction, double distance) {
  auto values = x.to_host();
  const auto change = direction.to_host();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = values[i] + distance * change[i];
  return make_like(x).from_host(values);
}

/// Each function but `expect` gives a statement, to be materialised before `expect` is called.
class Identities {
 public:
  /// The step of the central differences, and what their truncation and rounding leave.
  static constexpr double step = 1e-6;
  static constexpr double difference_tolerance = 2e-8;

  template <Expression Got, Expression Want>
  auto equal(const std::string& name, const Got& got, const Want& want, double tolerance = 1e-13) {
    const auto new_field = [&] {
      return make_field<typename Want::Value>(want.grid(), detail::LocationAt<detail::place_of<Want>>{});
    };
    const auto left = new_field(), right = new_field();
    pairs_.push_back({name, reader(left), reader(right), tolerance});
    return together(into(left) = got, into(right) = want);
  }

  /// The matrix of an operator times x, plus the operator of zero, is the operator of x.
  template <class F, class Operator>
  auto linear(const std::string& name, const F& x, const Operator& apply) {
    const auto matrix = lazy(matrix_of(apply, x.grid(), typename F::Location{}));
    return equal(name, matrix * x + lazy(apply(make_like(x))), lazy(apply(x)));
  }

  /// The Jacobian times a seeded direction is the central difference along it.
  template <class F, class Function>
  auto derivative(const std::string& name, const F& x, const Function& function) {
    const F direction = noisy(x.grid(), typename F::Location{}, 99), ahead = make_like(x),
            behind = make_like(x);
    const auto [value, jacobian] = linearize(function, x);
    return in_order(
        into(ahead) = x + step * direction, into(behind) = x + -step * direction,
        equal(name + ", value", value, lazy(function(x))),
        equal(name, jacobian * direction, slope(function(ahead), function(behind)), difference_tolerance));
  }

  template <Expression X>
  static auto slope(const X& ahead, const X& behind) {
    return (lazy(ahead) - lazy(behind)) / (2 * step);
  }

  void expect() const {
    for (const Pair& pair : pairs_) {
      const std::vector<double> want = pair.want();
      // Inputs are of order 1, and so are the terms of a result that cancels.
      EXPECT_LE(scaled_error(pair.got(), want, 1 + max_magnitude(want)), pair.tolerance) << pair.name;
    }
  }

 private:
  using Reader = std::function<std::vector<double>()>;

  struct Pair {
    std::string name;
    Reader got;
    Reader want;
    double tolerance;
  };

  template <class F>
  static Reader reader(const F& field) {
    return [field] { return scalars_of(field.to_host()); };
  }

  std::vector<Pair> pairs_;
};

}  // namespace fuse::testing

/// Arguments of `materialize`, where `identities` is in scope. The formula calls the variable `x`.
#define FUSE_LINEAR(field, ...) \
  identities.linear(#__VA_ARGS__ " of " #field, field, [&](const auto& x) { return __VA_ARGS__; })
#define FUSE_DERIVATIVE(field, ...) \
  identities.derivative(#__VA_ARGS__ " by " #field, field, [&](const auto& x) { return __VA_ARGS__; })
