// Checks both modes of a derivative against each other, and against the statements themselves.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <fuse/gradient.hpp>
#include <vector>

namespace fuse::testing {

/// A state of several fields, profiles, parameters or tables.
template <class A, class B>
struct Both {
  A first;
  B rest;
};

template <class First, class... Rest>
auto all_of(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return Both<First, decltype(all_of(rest...))>{first, all_of(rest...)};
  }
}

/// The values of a field or a table, one scalar after another, whatever their type.
struct HeldNumbers {
  std::function<std::vector<double>()> get;
  std::function<void(const std::vector<double>&)> set;
  /// Whether each of them is real.
  std::vector<bool> real;
};

HeldNumbers numbers_of(const detail::FieldPointer& field);
HeldNumbers numbers_of(const std::shared_ptr<const detail::TableData>& table);

struct DerivativeCase {
  /// `adjoint` is empty if only forward mode is checked.
  std::function<void()> work, tangent, adjoint;
  std::vector<HeldNumbers> inputs, input_changes, input_sensitivities, outputs, output_changes,
      output_sensitivities;
  bool in_float = false;
  /// The largest step of the Taylor test, as a share of each input's values.
  double step = 0;
};

/// Runs the dot-product test between the two modes, and a Taylor test of second order, in seeded directions.
::testing::AssertionResult check_derivatives(const DerivativeCase& tested);

template <class X>
std::vector<HeldNumbers> all_numbers(const X& x) {
  std::vector<HeldNumbers> all;
  static_cast<void>(detail::map_leaves(x, [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (detail::is_field<Leaf>) {
      all.push_back(numbers_of(detail::Access::inside(leaf)));
    } else if constexpr (detail::is_table<Leaf>) {
      all.push_back(numbers_of(detail::Access::inside(leaf).data));
    } else {
      all.push_back({[=] { return leaf.to_host(); }, [=](const std::vector<double>&) { leaf.clear(); }, {}});
    }
    return leaf;
  }));
  return all;
}

template <class X>
auto changes_for(const X& x) {
  return detail::map_leaves(x, []<class Leaf>(const Leaf& leaf) {
    if constexpr (detail::is_table<Leaf>) {
      const auto& [data, view] = detail::Access::inside(leaf);
      const std::vector<std::byte> zeros(data->values.bytes());
      return detail::Access::make<Leaf>(detail::upload_table(data->grid, zeros.data(), zeros.size()),
                                        view.extents);
    } else {
      return make_like(leaf);
    }
  });
}

/// The outputs must include every field that the work both reads and writes. All get their values back.
template <bool Reverse = true, class Work, class X, class Y>
::testing::AssertionResult has_derivatives(const Work& work, const X& x, const Y& y, double step = 1e-4) {
  const X dx = changes_for(x);
  const Y dy = make_like(y), y_bar = make_like(y);
  const auto x_bar = make_sensitivity(x);
  DerivativeCase tested{[&] { materialize(work); },
                        [&] { materialize(tangent(work, by_input(x, dx), of_output(y, dy))); },
                        {},
                        all_numbers(x),
                        all_numbers(dx),
                        all_numbers(x_bar),
                        all_numbers(y),
                        all_numbers(dy),
                        all_numbers(y_bar),
                        std::is_same_v<typename detail::DemandsOf<Y>::Real, float>,
                        step};
  if constexpr (Reverse)
    tested.adjoint = [&] { materialize(adjoint(work, by_input(x, x_bar), of_output(y, y_bar))); };
  return check_derivatives(tested);
}

/// The same for the assignment of each formula to a new field.
template <class X, class... Formulas>
::testing::AssertionResult formulas_have_derivatives(const X& x, const Formulas&... formulas) {
  return [&](const auto&... y) {
    return has_derivatives(together((into(y) = formulas)...), x, all_of(y...));
  }(detail::field_for(formulas, "result")...);
}

void scatter(const HeldNumbers& numbers, double low, double high, int seed);

/// Fills a field with seeded values between `low` and `high`.
template <class F>
F scattered(const F& field, double low, double high, int seed = 1) {
  for (const HeldNumbers& numbers : all_numbers(field)) scatter(numbers, low, high, seed++);
  return field;
}

}  // namespace fuse::testing
