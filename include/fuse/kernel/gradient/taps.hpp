// What a gradient must know of the leaves of a tree: where it reads them, and which it cannot pass on to.
#pragma once

#include <type_traits>

#include <fuse/kernel/gradient/linear_rules.hpp>
#include <fuse/kernel/gradient/network_rules.hpp>
#include <fuse/kernel/gradient/remap_rules.hpp>

namespace fuse::detail {

/// The result holds the type's name, after "Culprit = ".
template <class Culprit>
constexpr const char* spell_culprit() {
#ifdef __CUDACC_RTC__
  return "";
#else
  return __PRETTY_FUNCTION__;
#endif
}

/// Several trees, of which only the leaves are wanted.
template <class... Trees>
struct AllOf : Pointwise<Trees...> {};

template <class... Trees, unsigned By>
struct TreeRule<AllOf<Trees...>, By> {
  static constexpr bool varies = (detail::varies<Trees, By> || ...);

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    ((describe_tree<Trees, By>(taps, seen), seen = seen.child<1, Trees>()), ...);
  }
};

/// What lies at one of a tree's constants, which are counted in steps of `constant_alignment`.
struct ConstantUse {
  bool is_table = false;
  const char* culprit = nullptr;
};

template <int Slots, int Bytes>
struct TapList {
  Tap taps[Slots + 1]{};
  /// For each slot, the operation without a derivative that reads it, or null.
  const char* culprits[Slots + 1]{};
  ConstantUse constants[Bytes / constant_alignment + 1]{};

  constexpr void add(Tap tap) { taps[tap.slot] = tap; }
  constexpr void add_table(Tap seen) { constants[seen.byte / constant_alignment].is_table = true; }

  template <class Culprit>
  constexpr void refuse(Tap seen, int slots, int bytes) {
    for (int slot = seen.slot; slot < seen.slot + slots; ++slot) culprits[slot] = spell_culprit<Culprit>();
    for (int byte = seen.byte; byte < seen.byte + bytes; byte += constant_alignment)
      constants[byte / constant_alignment].culprit = spell_culprit<Culprit>();
  }

  [[nodiscard]] constexpr bool any_table() const {
    bool found = false;
    for (const ConstantUse& use : constants) found = found || use.is_table;
    return found;
  }

  [[nodiscard]] constexpr bool any_far() const {
    bool far = false;
    for (const Tap& tap : taps) far = far || (tap.counts() && tap.far);
    return far;
  }

  /// The number of shares that the slots before `slot` have. See pull_stages.hpp.
  [[nodiscard]] constexpr int shares_before(int slot) const {
    const bool far = any_far();
    int shares = 0;
    for (int other = 0; other < slot; ++other)
      shares += far ? int{taps[other].counts()} : taps[other].count();
    return shares;
  }

  /// The greatest offset, or with a `sign` of -1 the least.
  [[nodiscard]] constexpr int farthest(int sign) const {
    int distance = 0;
    for (const Tap& tap : taps) distance = largest(distance, sign < 0 ? -tap.lowest : tap.highest);
    return sign * distance;
  }
};

template <class Tree, unsigned By>
constexpr TapList<Tree::slots, Tree::bytes> find_taps() {
  TapList<Tree::slots, Tree::bytes> list;
  describe_tree<Tree, By>(list, {});
  return list;
}

template <class Tree, unsigned By>
inline constexpr TapList<Tree::slots, Tree::bytes> taps_of = find_taps<Tree, By>();

/// What code for a GPU may know of the tap of one slot.
template <class Tree, unsigned By, int Slot>
struct TapOf {
  static constexpr Tap tap = taps_of<Tree, By>.taps[Slot];
  using Real = std::conditional_t<tap.type == ScalarType::float32, float, double>;
  static constexpr int count = tap.count();
  static constexpr int lowest = tap.lowest;
  static constexpr Place place = tap.place;
  static constexpr int first_share = taps_of<Tree, By>.shares_before(Slot);
};

}  // namespace fuse::detail
