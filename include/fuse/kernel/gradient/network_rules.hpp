// Reverse mode through the layers of a network. Slopes by every neuron would cost as many evaluations of a
// layer as it has inputs.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/kernel/gradient/point_rules.hpp>

namespace fuse::detail {

/// Takes a sensitivity back through an activation.
template <class Activation, class Real>
FUSE_HD Real before_activation(const Activation& activate, Real sum, Real sensitivity) {
  return wiping_product(activate(with_change(sum, Real(1)))[1], sensitivity);
}

/// Forward mode is that of any other operation.
template <unsigned By, class Operation, class... Children>
using LayerRule = SlopedOperationRule<By, Operation, std::index_sequence_for<Children...>, Children...>;

template <class X, class Activation>
concept PlainNeurons =
    !has_duals<std::remove_cvref_t<decltype(X::Value::values[0])>> &&
    CallableWith<typename Activation::Value, Sloped<std::remove_cvref_t<decltype(X::Value::values[0])>, 1>>;

/// Hands the sensitivity of one output on to its weights and its bias, and adds it to those of the `inputs`.
template <class Weights, class Biases, class Activation, class C, class Real, int Inputs, class Sink>
FUSE_HD void pull_output(C cursor, int row, const Neurons<Real, Inputs>& inputs, Real sensitivity,
                         Neurons<Real, Inputs>& of_inputs, Sink& sink) {
  const auto& weights = Weights::at(cursor, 0);
  const C biases = cursor.template child<1, Weights>();
  const Real of_sum =
      before_activation(Activation::at(cursor.template child<2, Weights, Biases>(), 0),
                        weighted_sum(weights, Biases::at(biases, 0), row, inputs.values), sensitivity);
  sink.add_entry(biases.byte, row, of_sum);
  FUSE_UNROLL
  for (int input = 0; input < Inputs; ++input) {
    sink.add_entry(cursor.byte, row * Inputs + input, wiping_product(inputs.values[input], of_sum));
    of_inputs.values[input] += weights.values[row * Inputs + input] * of_sum;
  }
}

template <int Inputs, int Outputs, class Weights, class Biases, class Activation, class X, unsigned By>
  requires PlainNeurons<X, Activation> && (varies<X, By> || varies<Weights, By>)
struct TreeRule<Apply<WholeLayer<Inputs, Outputs>, Weights, Biases, Activation, X>, By>
    : LayerRule<By, WholeLayer<Inputs, Outputs>, Weights, Biases, Activation, X> {
  template <class C, class Real, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const Neurons<Real, Outputs>& sensitivity,
                           Sink& sink) {
    const C leaves = cursor.template child<3, Weights, Biases, Activation>();
    const Neurons<Real, Inputs> inputs = X::at(leaves, k);
    auto of_inputs = no_change<Neurons<Real, Inputs>>();
    const auto pull_row = [&](int row) FUSE_DETAIL_FORCE_INLINE {
      pull_output<Weights, Biases, Activation>(cursor, row, inputs, sensitivity.values[row], of_inputs, sink);
    };
    if constexpr (Inputs * Outputs <= most_unrolled_weights && !Sink::takes_entries) {
      unrolled<Outputs>(pull_row);
    } else {
      FUSE_DETAIL_KEEP_LOOP
      for (int row = 0; row < Outputs; ++row) pull_row(row);
    }
    pull_through<X, By>(leaves, k, offset, of_inputs, sink);
  }
};

template <int Inputs, class Weights, class Biases, class Activation, class X, class First, class Level,
          unsigned By>
  requires PlainNeurons<X, Activation> && (varies<X, By> || varies<Weights, By>)
struct TreeRule<Apply<OneOutput<Inputs>, Weights, Biases, Activation, X, First, Level>, By>
    : LayerRule<By, OneOutput<Inputs>, Weights, Biases, Activation, X, First, Level> {
  template <class C, class Real, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, Real sensitivity, Sink& sink) {
    const C leaves = cursor.template child<3, Weights, Biases, Activation>();
    const int row =
        First::at(leaves.template child<1, X>(), k) + Level::at(leaves.template child<2, X, First>(), k);
    auto of_inputs = no_change<Neurons<Real, Inputs>>();
    pull_output<Weights, Biases, Activation>(cursor, row, X::at(leaves, k), sensitivity, of_inputs, sink);
    pull_through<X, By>(leaves, k, offset, of_inputs, sink);
  }
};

template <int Outputs, class Biases, unsigned By>
  requires varies<Biases, By>
struct TreeRule<Apply<StartSums<Outputs>, Biases>, By> : LayerRule<By, StartSums<Outputs>, Biases> {
  template <class C, class Real, class Sink>
  FUSE_HD static void pull(C cursor, int /*k*/, int /*offset*/, const Neurons<Real, Outputs>& sensitivity,
                           Sink& sink) {
    for (int row = 0; row < Outputs; ++row) sink.add_entry(cursor.byte, row, sensitivity.values[row]);
  }
};

template <int Outputs, class Sums, class Weights, class First, class Level, class X, unsigned By>
  requires(varies<Sums, By> || varies<Weights, By> || varies<X, By>)
struct TreeRule<Apply<AddInput<Outputs>, Sums, Weights, First, Level, X>, By>
    : LayerRule<By, AddInput<Outputs>, Sums, Weights, First, Level, X> {
  template <class C, class Real, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const Neurons<Real, Outputs>& sensitivity,
                           Sink& sink) {
    const C table = cursor.template child<1, Sums>(),
            leaves = table.template child<3, Weights, First, Level>();
    const auto& weights = Weights::at(table, k);
    const int column = First::at(table.template child<1, Weights>(), k) +
                       Level::at(table.template child<2, Weights, First>(), k);
    const Real input = X::at(leaves, k);
    Real of_input = -Real(0);
    FUSE_UNROLL
    for (int row = 0; row < Outputs; ++row) {
      const int entry = row * weights.extent(1) + column;
      sink.add_entry(table.byte, entry, wiping_product(input, sensitivity.values[row]));
      of_input += weights.values[entry] * sensitivity.values[row];
    }
    pull_through<Sums, By>(cursor, k, offset, sensitivity, sink);
    pull_through<X, By>(leaves, k, offset, of_input, sink);
  }
};

template <int Outputs, class Activation, class Sums, unsigned By>
  requires PlainNeurons<Sums, Activation> && varies<Sums, By>
struct TreeRule<Apply<ActivateSums<Outputs>, Activation, Sums>, By>
    : LayerRule<By, ActivateSums<Outputs>, Activation, Sums> {
  template <class C, class Real, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, Neurons<Real, Outputs> sensitivity, Sink& sink) {
    const C leaves = cursor.template child<1, Activation>();
    const Neurons<Real, Outputs> sums = Sums::at(leaves, k);
    FUSE_UNROLL
    for (int row = 0; row < Outputs; ++row)
      sensitivity.values[row] =
          before_activation(Activation::at(cursor, k), sums.values[row], sensitivity.values[row]);
    pull_through<Sums, By>(leaves, k, offset, sensitivity, sink);
  }
};

}  // namespace fuse::detail
