// The reach of a tree: which of its slots it reads at other levels than the one that it computes. A generated
// kernel keeps the values of the other slots in registers, and a thread that takes all the levels of a column
// keeps the next levels there too.
#pragma once

namespace fuse::detail {

/// One bit for each of the first 64 slots.
using SlotSet = unsigned long long;

constexpr SlotSet first_slots(int count) { return count >= 64 ? ~SlotSet{0} : (SlotSet{1} << count) - 1; }

struct SlotReach {
  SlotSet below = 0;
  SlotSet above = 0;
  /// Those of them that are read more than one level away.
  SlotSet far = 0;
  /// Those of the far ones that are read only at the lowest level, or at the highest two.
  SlotSet ends = 0;

  /// Adds the slots of a child whose leaves start at the slot `first`.
  constexpr void add(SlotReach child, int first) {
    if (first >= 64) return;
    below |= child.below << first;
    above |= child.above << first;
    far |= child.far << first;
    ends |= child.ends << first;
  }
};

/// The reach of a tree that may read all its `slots` at any level.
constexpr SlotReach whole_column(int slots) {
  return {first_slots(slots), first_slots(slots), first_slots(slots)};
}

template <class... Children>
constexpr SlotReach join_reach() {
  SlotReach joined;
  [[maybe_unused]] int first = 0;
  ((joined.add(Children::reach, first), first += Children::slots), ...);
  return joined;
}

/// Stands in `join_reach` for a child that is evaluated at any level.
template <class Child>
struct AtAnyLevel {
  static constexpr int slots = Child::slots;
  static constexpr SlotReach reach = whole_column(slots);
};

/// The reach of `Child` where it is evaluated at the levels from k + `lowest` to k + `highest`.
template <class Child>
constexpr SlotReach reach_around(int lowest, int highest) {
  const SlotSet all = first_slots(Child::slots);
  SlotReach reach = Child::reach;
  if (lowest < -1 || highest > 1) reach.far = all;
  if (lowest < 0) reach.far |= reach.below;
  if (highest > 0) reach.far |= reach.above;
  if (lowest < 0) reach.below = all;
  if (highest > 0) reach.above = all;
  return reach;
}

/// Stands in `join_reach` for a child that is evaluated at those levels.
template <class Child, int Lowest, int Highest>
struct Around {
  static constexpr int slots = Child::slots;
  static constexpr SlotReach reach = reach_around<Child>(Lowest, Highest);
};

/// The reach of `Child` where it is evaluated at an end of the column.
template <class Child>
constexpr SlotReach reach_at_end() {
  SlotReach reach = whole_column(Child::slots);
  reach.ends = Child::reach.ends | (reach.far & ~(Child::reach.below | Child::reach.above));
  return reach;
}

}  // namespace fuse::detail
