// The derivatives of `diffuse_z` by the values that it diffuses. With the masses and links held, its sweeps
// are linear. diffusion_weights.hpp adds what changes in those do.
#pragma once

#include <fuse/kernel/gradient/point_rules.hpp>
#include <fuse/kernel/linear/diffusion_sweeps.hpp>

namespace fuse::detail {

/// A step of either sweep in forward mode.
struct MeanOfChanges {
  static constexpr int cost = 0;
  template <class T, class... Added>
  FUSE_HD T operator()(T other, T own, MeanShares<T> shares, Added... added) const {
    return ((through_slope(own, shares.of_own()) + through_slope(other, shares.of_other())) + ... + added);
  }
};

/// The sensitivity of a mean, parted between the level's own value and the one that the sweep brought.
template <class T>
struct PartedSensitivity {
  T own;
  T onward;
};

/// A step of either sweep in reverse mode.
struct PartSensitivity {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD PartedSensitivity<T> operator()(PartedSensitivity<T> later, T given, MeanShares<T> shares) const {
    const T whole = later.onward + given;
    return {through_slope(whole, shares.of_own()), through_slope(whole, shares.of_other())};
  }
};

/// The rule of an operation whose change is that of its last operand.
template <unsigned By, class Last, class... Before>
struct ChangeOfLast {
  static constexpr bool varies = detail::varies<Last, By>;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    describe_tree<Last, By>(taps, seen.child<sizeof...(Before), Before...>());
  }
  template <class Moved, class C>
  FUSE_HD static typename Last::Value change(C cursor, int k) {
    return change_of<Last, By, Moved>(cursor.template child<sizeof...(Before), Before...>(), k);
  }
  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, typename Last::Value sensitivity, Sink& sink) {
    pull_through<Last, By>(cursor.template child<sizeof...(Before), Before...>(), k, offset, sensitivity,
                           sink);
  }
};

/// Both roundings have the same change.
template <class Changed, class Unbiased, class Nearest, unsigned By>
struct TreeRule<Apply<ChooseRounding, Changed, Unbiased, Nearest>, By>
    : ChangeOfLast<By, Nearest, Changed, Unbiased> {};

/// No rule wants the change of a share. In its place, the downward shares carry that of their link.
template <class Own, class Link, unsigned By>
struct TreeRule<Apply<ShareMean, Own, Link>, By> : ChangeOfLast<By, Link, Own> {
  using OfLink = ChangeOfLast<By, Link, Own>;
  using Value = MeanShares<typename Link::Value>;

  template <class Moved, class C>
  FUSE_HD static Value change(C cursor, int k) {
    return {OfLink::template change<Moved>(cursor, k), false};
  }
  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, Value sensitivity, Sink& sink) {
    OfLink::pull(cursor, k, offset, sensitivity.smaller, sink);
  }
};

template <class Passed, class Weight, unsigned By>
struct TreeRule<Apply<RespondToAmount, Passed, Weight>, By> : NoInputs {};

}  // namespace fuse::detail
