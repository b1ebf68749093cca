// Trees: the part of an expression that runs at a point.
//
// A tree is a type with no data. Its inputs arrive in numbered slots and its numbers in a block of bytes,
// both in the order of its leaves, so one compiled tree serves every expression of the same form. A tree has:
//
//   Value, place                 the type of its values, and where in the column they lie
//   slots, bytes                 how many slots, and how many bytes of constants, its leaves take
//   surface_slots                which of those slots hold one value for the whole column
//   reach                        which of the others it reads below or above the level that it computes
//   width                        1, or how many points of an extra axis are computed together
//   cost                         roughly, its instructions at one point
//   calls_user                   whether it holds a user's point function
//   undefined_bottom, _top       at how many points from that end it has no value, and is never evaluated
//   margin_bottom, _top          how many points from that end need the code for boundaries
//   each_level_once, vector_use  how a back end may run a loop over its levels
//   at(cursor, k)                its value at level k
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/location.hpp>
#include <fuse/kernel/reach.hpp>
#include <fuse/values/conversion.hpp>

namespace fuse::detail {

template <class T, class... Rest>
FUSE_HD constexpr T largest(T first, Rest... rest) {
  ((first = rest > first ? rest : first), ...);
  return first;
}

/// The sum of the first `taken` of the `counts`.
template <class... Counts>
FUSE_HD constexpr int sum_of_first(std::size_t taken, Counts... counts) {
  std::size_t index = 0;
  int sum = 0;
  ((sum += index++ < taken ? counts : 0), ...);
  return sum;
}

/// A frame that holds a *batch* of columns, one in each lane. The `point` of its cursors is the lane.
template <class Frame>
concept BatchOfColumns = requires { Frame::most_lanes; };

/// Tells a tree where to find its data: the column's `frame`, the `point` within a chunk of an extra axis,
/// and the `slot` and the `byte` at which its leaves start. `Interior` promises that the level is clear of
/// the tree's margins, so that the code for boundaries can be left out.
template <class Frame, bool Interior>
struct Cursor {
  static constexpr bool interior = Interior;
  static constexpr bool in_batch = BatchOfColumns<Frame>;
  /// Whether the column has a range of active levels. It may then have fewer levels than the tree needs, or
  /// none.
  static constexpr bool ranged = Frame::ranged;
  const Frame& frame;
  int point = 0;
  int slot = 0;
  int byte = 0;

  /// The cursor of child `Index` among `Trees`.
  template <std::size_t Index, class... Trees>
  [[nodiscard]] FUSE_HD Cursor child() const {
    constexpr int slots = sum_of_first(Index, Trees::slots...);
    constexpr int bytes = sum_of_first(Index, Trees::bytes...);
    return {frame, point, slot + slots, byte + bytes};
  }

  /// The same cursor, without the promise of an interior level.
  [[nodiscard]] FUSE_HD Cursor<Frame, false> anywhere() const { return {frame, point, slot, byte}; }

  /// The lowest active level.
  [[nodiscard]] FUSE_HD int first() const { return frame.first(); }

  /// The highest active level, which lies below the first if there are none.
  template <Place P>
  [[nodiscard]] FUSE_HD int last() const {
    return frame.template end<P>() - 1;
  }

  /// The level `row` points from an end.
  template <Side S, Place P>
  [[nodiscard]] FUSE_HD int from_end(int row) const {
    return S == Side::bottom ? first() + row : last<P>() - row;
  }

  /// Whether `Tree` has a value at level k.
  template <class Tree>
  [[nodiscard]] FUSE_HD bool defines(int k) const {
    return k >= first() + Tree::undefined_bottom && k <= last<Tree::place>() - Tree::undefined_top;
  }
};

// These two compile faster than std::invocable and std::invoke_result, and give shorter error messages.
template <class Function, class... Arguments>
concept CallableWith =
    requires(const Function& function, const Arguments&... arguments) { function(arguments...); };

template <class Function, class... Arguments>
using ResultOf =
    std::remove_cvref_t<decltype(std::declval<const Function&>()(std::declval<const Arguments&>()...))>;

/// The slots that hold one value for the whole column, and those among them that hold a lone double or float.
struct SurfaceSlots {
  SlotSet all = 0;
  SlotSet doubles = 0;
  SlotSet floats = 0;

  /// Adds the slots of a child whose leaves start at the slot `first`.
  constexpr void add(SurfaceSlots child, int first) {
    if (first >= 64) return;
    all |= child.all << first;
    doubles |= child.doubles << first;
    floats |= child.floats << first;
  }
};

template <class... Children>
constexpr SurfaceSlots join_surface_slots() {
  SurfaceSlots joined;
  [[maybe_unused]] int first = 0;
  ((joined.add(Children::surface_slots, first), first += Children::slots), ...);
  return joined;
}

/// How far vector instructions pay in a loop over levels. A back end that has none ignores this.
enum class VectorUse : std::uint8_t {
  full,    // the loop is about as long as the column
  narrow,  // it is several times shorter, and would leave a wide vector partly empty
  none,    // it is too short to pay for any vector
};

/// The properties of a tree that reads all its children at its own level. Other trees derive from it too, and
/// replace the properties in which they differ.
template <class... Children>
struct Pointwise {
  static constexpr Place place = largest(Place::anywhere, Children::place...);
  static constexpr int slots = (0 + ... + Children::slots);
  static constexpr int bytes = (0 + ... + Children::bytes);
  static constexpr SurfaceSlots surface_slots = join_surface_slots<Children...>();
  static constexpr SlotReach reach = join_reach<Children...>();
  static constexpr int width = largest(1, Children::width...);
  static constexpr int cost = (0 + ... + Children::cost);
  static constexpr bool calls_user = (Children::calls_user || ...);
  static constexpr int undefined_bottom = largest(0, Children::undefined_bottom...);
  static constexpr int undefined_top = largest(0, Children::undefined_top...);
  static constexpr int margin_bottom = largest(0, Children::margin_bottom...);
  static constexpr int margin_top = largest(0, Children::margin_top...);

  // The next two describe the loop `for_levels<Tree>`, and so do not pass from a child to its parent.

  /// Whether the loop's body must run only once for each level, as it must if it updates a value in place.
  /// Otherwise a back end may repeat some levels to fill a vector.
  static constexpr bool each_level_once = false;
  static constexpr VectorUse vector_use = VectorUse::full;
};

/// The place of a value in the slot of a batch.
struct LaneIndex {
  int k;
  int lane;
};

/// With an extra axis, a slot holds the `Width` points of a chunk side by side at each level.
template <int Width, class C>
FUSE_HD auto index_in_slot(C cursor, int k) {
  if constexpr (C::in_batch) {
    return LaneIndex{k, cursor.point};
  } else {
    return Width == 1 ? k : k * Width + cursor.point;
  }
}

/// The leaf that reads a field or a `lazy` value, which has one slot for each of its scalars.
template <class V, Place P, int UndefinedBottom = 0, int UndefinedTop = 0, bool IsProfile = false,
          int Width = 1>
struct Read : Pointwise<> {
  using Value = V;
  static constexpr Place place = P;
  static constexpr int slots = scalar_count<V>;
  static constexpr SurfaceSlots surface_slots =
      P == Place::surface && !IsProfile && Width == 1 && slots < 64
          ? SurfaceSlots{(SlotSet{1} << slots) - 1, std::is_same_v<V, double>, std::is_same_v<V, float>}
          : SurfaceSlots{};
  static constexpr int width = Width;
  static constexpr int cost = slots;
  static constexpr int undefined_bottom = UndefinedBottom;
  static constexpr int undefined_top = UndefinedTop;
  static constexpr bool profile = IsProfile;

  /// The leaf that reads another type of value at the same points.
  template <class Other>
  using Holding = Read<Other, P, UndefinedBottom, UndefinedTop, IsProfile, Width>;

  template <class C>
  FUSE_HD static V at(C cursor, int k) {
    V value{};
    for_each_scalar(value, [&](auto& scalar, int index) FUSE_DETAIL_FORCE_INLINE {
      using T = std::remove_reference_t<decltype(scalar)>;
      scalar = static_cast<T>(cursor.frame.template read<Stored<T>, IsProfile>(
          cursor.slot + index, index_in_slot<Width>(cursor, P == Place::surface ? 0 : k)));
    });
    return value;
  }
};

template <class Tree>
inline constexpr bool is_read = false;
template <class V, Place P, int Bottom, int Top, bool IsProfile, int Width>
inline constexpr bool is_read<Read<V, P, Bottom, Top, IsProfile, Width>> = true;

/// The leaf that reads a stored term of the geometry. Its type tells a gradient that it never varies.
template <class Real, Place P, bool IsProfile>
struct ReadTerm : Read<Real, P, 0, 0, IsProfile> {};

template <class Real, Place P, bool IsProfile>
inline constexpr bool is_read<ReadTerm<Real, P, IsProfile>> = true;

/// The tree that reads the values of `Tree` once a stage has computed them.
template <class Tree, class V>
Read<V, largest(Tree::place, Place::surface), Tree::undefined_bottom, Tree::undefined_top, false, Tree::width>
read_of(V* /*value*/);

inline constexpr int constant_alignment = 8;

/// A number, a parameter struct or a function object, captured by value.
template <class T>
struct Constant : Pointwise<> {
  using Value = T;
  static constexpr int bytes =
      std::is_empty_v<T> ? 0 : (sizeof(T) + constant_alignment - 1) / constant_alignment * constant_alignment;

  template <class C>
  FUSE_HD static decltype(auto) at(C cursor, int /*k*/) {
    if constexpr (std::is_empty_v<T>) {
      return T{};
    } else {
      return cursor.frame.template constant<T>(cursor.byte);
    }
  }
};

/// Zero at compile time, as a cross term of the metric is on a flat grid.
template <class V, Place P, int Width = 1>
struct ZeroTree : Pointwise<> {
  using Value = V;
  static constexpr int width = Width;
  static constexpr Place place = P;

  template <class C>
  FUSE_HD static V at(C /*cursor*/, int /*k*/) {
    return V{};
  }
};

/// Whether a tree is a zero that can be dropped from a sum. A zero with an extra axis cannot, since the axis
/// would go with it.
template <class Tree>
inline constexpr bool is_zero_tree = false;
template <class V, Place P>
inline constexpr bool is_zero_tree<ZeroTree<V, P>> = true;

/// `Child` at every point of a chunk.
template <int Width, class Child>
struct Widen : Pointwise<Child> {
  using Value = typename Child::Value;
  static constexpr int width = Width;

  template <class C>
  FUSE_HD static decltype(auto) at(C cursor, int k) {
    return Child::at(cursor, k);
  }
};

/// A number or a surface value, seen at every point of `P`.
template <Place P, class Child>
struct Broadcast : Pointwise<Child> {
  using Value = typename Child::Value;
  static constexpr Place place = P;

  template <class C>
  FUSE_HD static decltype(auto) at(C cursor, int k) {
    return Child::at(cursor, k);
  }
};

/// Collects the leaves of several trees, for a stage that reads them all. It has no value of its own.
template <class... Trees>
struct Gathered : Pointwise<Trees...> {
  using Value = void;
};

struct CallFunction;

/// `Operation{}(children...)` at each point.
template <class Operation, class... Children>
struct Apply : Pointwise<Children...> {
  using Value = ResultOf<Operation, typename Children::Value...>;
  static constexpr int cost = Pointwise<Children...>::cost + Operation::cost;
  static constexpr bool calls_user =
      Pointwise<Children...>::calls_user || std::is_same_v<Operation, CallFunction>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return expand(cursor, k, std::index_sequence_for<Children...>{});
  }

 private:
  template <class C, std::size_t... I>
  FUSE_HD static Value expand(C cursor, int k, std::index_sequence<I...> /*children*/) {
    return Operation{}(Children::at(cursor.template child<I, Children...>(), k)...);
  }
};

}  // namespace fuse::detail
