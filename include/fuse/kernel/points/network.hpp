// The rules of a dense neural network. The builders have checked the extents of all the tables.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/network_layer.hpp>

namespace fuse::detail {

/// The values of one layer.
template <class T, int Count>
struct Neurons {
  T values[Count];
};

struct GatherNeurons {
  static constexpr int cost = 0;
  template <class... T>
  FUSE_HD Neurons<Joined<T...>, sizeof...(T)> operator()(const T&... inputs) const {
    return {{Joined<T...>(inputs)...}};
  }
};

/// A guess, which suits an activation that calls a maths function.
inline constexpr int activation_cost = 20;

template <int Inputs, int Outputs>
struct WholeLayer {
  static constexpr int cost = Outputs * (2 * Inputs + activation_cost);
  template <class Weights, class Biases, class Activation, class T>
  FUSE_HD Neurons<T, Outputs> operator()(const Weights& weights, const Biases& biases,
                                         const Activation& activate, const Neurons<T, Inputs>& inputs) const {
    Neurons<T, Outputs> outputs;
    run_layer(weights, biases, activate, inputs.values, outputs.values);
    return outputs;
  }
};

/// Output number `first + k` of a layer.
template <int Inputs>
struct OneOutput {
  static constexpr int cost = 2 * Inputs + activation_cost;
  template <class Weights, class Biases, class Activation, class T>
  FUSE_HD T operator()(const Weights& weights, const Biases& biases, const Activation& activate,
                       const Neurons<T, Inputs>& inputs, int first, int k) const {
    return activate(weighted_sum(weights, biases, first + k, inputs.values));
  }
};

// The first layer of a network over a column is taken in three parts: its sums start from the biases, take in
// one input after another, and are then activated.

template <int Outputs>
struct StartSums {
  static constexpr int cost = Outputs;
  template <class Biases>
  FUSE_HD auto operator()(const Biases& biases) const {
    Neurons<decltype(biases(0)), Outputs> sums;
    FUSE_UNROLL
    for (int row = 0; row < Outputs; ++row) sums.values[row] = table_entry(biases, row);
    return sums;
  }
};

/// Takes in input number `first + k`.
template <int Outputs>
struct AddInput {
  static constexpr int cost = 2 * Outputs;
  template <class Real, class Weights>
  FUSE_HD Neurons<Real, Outputs> operator()(Neurons<Real, Outputs> sums, const Weights& weights, int first,
                                            int k, Real input) const {
    FUSE_UNROLL
    for (int row = 0; row < Outputs; ++row)
      sums.values[row] += table_entry(weights, row * weights.extent(1) + first + k) * input;
    return sums;
  }
};

template <int Outputs>
struct ActivateSums {
  static constexpr int cost = Outputs * activation_cost;
  template <class Activation, class Real>
  FUSE_HD Neurons<Real, Outputs> operator()(const Activation& activate, Neurons<Real, Outputs> sums) const {
    FUSE_UNROLL
    for (int row = 0; row < Outputs; ++row) sums.values[row] = activate(sums.values[row]);
    return sums;
  }
};

}  // namespace fuse::detail
