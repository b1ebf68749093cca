// The rules that find the weights of implicit diffusion, which all fields share. All the cells below a face
// act as one *body*, with a weight and a value: ops/linear/diffusion_elimination.hpp gives the formulas.
#pragma once

#include <fuse/kernel/tree.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/weighted_mean.hpp>

namespace fuse::detail {

/// In each cell, reads a stored value at the face below or above it.
template <Side S, class Child>
struct FaceOfCell : Pointwise<Child> {
  static_assert(is_read<Child>);
  using Value = typename Child::Value;
  static constexpr Place place = Place::centers;
  static constexpr SlotReach reach = reach_around<Child>(0, S == Side::top ? 1 : 0);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return Child::at(cursor, S == Side::top ? k + 1 : k);
  }
};

/// The part of the body below a face that is the same for all fields.
template <class T>
struct BodyBelow {
  T weight;
  /// The share of a flux through the bottom that the cells below pass on.
  T passed;
};

/// The rule of the upward scan. From the body below a cell, the cell's mass and the link above it, it finds
/// the body below the next face.
struct EliminateCell {
  template <class T>
  FUSE_HD BodyBelow<T> operator()(BodyBelow<T> below, T mass, T link) const {
    const T weight = below.weight + mass;
    // Cells with no mass cannot keep a flux, even behind a closed face.
    const T passes = weight + link == 0 ? T(1) : shares_of(weight, link).of_other();
    return {in_series(weight, link), below.passed * passes};
  }
};

/// Turns two weights into their shares of a mean.
struct ShareMean {
  static constexpr int cost = 14;
  template <class T>
  FUSE_HD MeanShares<T> operator()(T own, T other) const {
    return shares_of(own, other);
  }
};

/// How much a mean of the given weight rises for each amount of 1 that enters through an end, if the share
/// `passed` of that amount arrives.
struct RespondToAmount {
  static constexpr int cost = 14;
  template <class T>
  FUSE_HD T operator()(T passed, T weight) const {
    return fuse::where(weight == 0, T(0), passed) / fuse::where(weight == 0, T(1), weight);
  }
};

/// The rule of a downward scan that finds each cell's response to an amount through the top. All of that
/// amount goes to the highest body that has any weight.
struct RespondToTop {
  template <class T>
  struct Search {
    T response;
    T passed;
  };

  template <class T>
  FUSE_HD Search<T> operator()(Search<T> above, T weight) const {
    return {RespondToAmount{}(above.passed, weight), fuse::where(weight == 0, above.passed, T(0))};
  }
  template <class T>
  [[nodiscard]] FUSE_HD T output(Search<T> state) const {
    return state.response;
  }
};

}  // namespace fuse::detail
