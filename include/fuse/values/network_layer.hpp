// One layer of a dense neural network at one point, and the activation functions.
#pragma once

#include <cmath>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/dual_math.hpp>
#include <fuse/values/table_view.hpp>

namespace fuse {

/// Each of these passes a NaN on.
namespace activation {

struct Linear {
  template <class T>
  FUSE_HD T operator()(const T& x) const {
    return x;
  }
};

struct Relu {
  template <class T>
  FUSE_HD T operator()(const T& x) const {
    return fuse::where(x <= 0, T(0), x);
  }
};

struct Tanh {
  template <class T>
  FUSE_HD T operator()(const T& x) const {
    return fuse::tanh(x);
  }
};

struct Sigmoid {
  template <class T>
  FUSE_HD T operator()(const T& x) const {
    // This form cannot overflow, and keeps the digits of a small result.
    const T small = fuse::exp(-fuse::abs(x));
    return fuse::where(x < 0, small, T(1)) / (1 + small);
  }
};

}  // namespace activation

namespace detail {

/// What one output of a layer is before its activation. `weights` holds a row for each output.
template <class Weights, class Biases, class T, int Count>
FUSE_HD T weighted_sum(const Weights& weights, const Biases& biases, int row, const T (&inputs)[Count]) {
  T sum = table_entry(biases, row);
  FUSE_UNROLL
  for (int input = 0; input < Count; ++input)
    sum += table_entry(weights, row * Count + input) * inputs[input];
  return sum;
}

/// The code of a layer with more weights than this keeps its loop over the outputs, to stay small.
inline constexpr int most_unrolled_weights = 1024;

template <class Weights, class Biases, class Activation, class T, int Inputs, int Outputs>
FUSE_HD void run_layer(const Weights& weights, const Biases& biases, const Activation& activate,
                       const T (&inputs)[Inputs], T (&outputs)[Outputs]) {
  if constexpr (Inputs * Outputs <= most_unrolled_weights) {
    FUSE_UNROLL
    for (int row = 0; row < Outputs; ++row)
      outputs[row] = activate(weighted_sum(weights, biases, row, inputs));
  } else {
    FUSE_DETAIL_KEEP_LOOP
    for (int row = 0; row < Outputs; ++row)
      outputs[row] = activate(weighted_sum(weights, biases, row, inputs));
  }
}

}  // namespace detail

/// Sets `outputs` to `activate(weights inputs + biases)`, in a point function or a sweep. They are all NaN if
/// the tables do not have the extents {outputs, inputs} and {outputs}.
template <detail::TableOfRank<2> Weights, detail::TableOfRank<1> Biases, detail::RealScalar T, int Inputs,
          int Outputs, class Activation = activation::Linear>
FUSE_HD void apply_layer(const Weights& weights, const Biases& biases, const T (&inputs)[Inputs],
                         T (&outputs)[Outputs], const Activation& activate = {}) {
  static_assert(
      std::is_same_v<detail::RealOf<decltype(weights(0, 0))>, detail::RealOf<T>> &&
          std::is_same_v<detail::RealOf<decltype(biases(0))>, detail::RealOf<T>>,
      "fuse::apply_layer: the tables have another precision than the inputs; make them from this grid");
  // The two arrays may be one.
  T results[Outputs];
  if (weights.extent(0) == Outputs && weights.extent(1) == Inputs && biases.extent(0) == Outputs) {
    detail::run_layer(weights, biases, activate, inputs, results);
  } else {
    for (T& result : results) result = detail::missing_value<T>();
  }
  FUSE_UNROLL
  for (int row = 0; row < Outputs; ++row) outputs[row] = results[row];
}

}  // namespace fuse
