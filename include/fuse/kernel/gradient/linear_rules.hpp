// The derivatives of the trees that only pick values of their children, and add or convert them.
//
// Each such tree lists its *terms* once, and both modes follow from that list.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/column/concat.hpp>
#include <fuse/kernel/column/matrix_product.hpp>
#include <fuse/kernel/geometry/derived_grids.hpp>
#include <fuse/kernel/geometry/geometry.hpp>
#include <fuse/kernel/geometry/pressure.hpp>
#include <fuse/kernel/gradient/tree_rule.hpp>
#include <fuse/kernel/linear/diffusion_elimination.hpp>
#include <fuse/kernel/linear/matrix_of.hpp>
#include <fuse/kernel/points/conversions.hpp>
#include <fuse/kernel/points/where.hpp>
#include <fuse/kernel/remap/coordinate.hpp>
#include <fuse/kernel/vertical/boundary.hpp>

namespace fuse::detail {

template <std::size_t Index>
struct ChildNumber {};

struct Unchanged {
  template <class V>
  FUSE_HD V operator()(const V& value) const {
    return value;
  }
};

/// `list(cursor, k, term)` calls `term(ChildNumber<i>{}, taken, level, offset, map)` for each term. If it is
/// `taken`, the term is the linear `map` of child i at that level. `seen_by` turns the tree's tap into a
/// child's.
template <class Tree>
struct Terms;

/// The terms of a tree that is its first child, and the defaults for the others.
struct PlainTerms {
  /// Whether a vector loop may evaluate a term that is not taken.
  static constexpr bool speculates = false;
  /// Whether the levels of the terms keep clear of the children's margins where k does.
  static constexpr bool stays_inside = true;
  /// Whether the offsets count from an end of the column, and no longer from the stage's level.
  static constexpr bool starts_from_end = false;

  static constexpr Tap seen_by(std::size_t /*child*/, Tap seen) { return seen; }

  template <class C, class Term>
  FUSE_HD static void list(C /*cursor*/, int k, const Term& term) {
    term(ChildNumber<0>{}, true, k, 0, Unchanged{});
  }
};

template <Place P, class Child>
struct Terms<Broadcast<P, Child>> : PlainTerms {};
template <int Width, class Child>
struct Terms<Widen<Width, Child>> : PlainTerms {};
template <class Child>
struct Terms<MostlyConstant<Child>> : PlainTerms {};

template <class Child, bool Grows>
struct Terms<Precise<Child, Grows>> : PlainTerms {
  template <class C, class Term>
  FUSE_HD static void list(C /*cursor*/, int k, const Term& term) {
    term(ChildNumber<0>{}, true, k, 0, ConvertTo<typename Precise<Child, Grows>::Value>{});
  }
};

/// The terms of a tree that passes on its child with a verdict.
struct CheckedTerms : PlainTerms {
  template <class C, class Term>
  FUSE_HD static void list(C /*cursor*/, int k, const Term& term) {
    term(ChildNumber<0>{}, true, k, 0,
         []<class Real>(Real value) FUSE_DETAIL_FORCE_INLINE { return Checked<Real>{value, false}; });
  }
};

template <class Child>
struct Terms<SoundGeometry<Child>> : CheckedTerms {};
template <class Child>
struct Terms<SoundPressure<Child>> : CheckedTerms {};
template <class Child>
struct Terms<SoundCoordinate<Child>> : CheckedTerms {};

template <class Condition, class Then, class Else>
struct Terms<Branch<Condition, Then, Else>> : PlainTerms {
  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    const bool holds = Condition::at(cursor, k);
    term(ChildNumber<1>{}, holds, k, 0, Unchanged{});
    term(ChildNumber<2>{}, !holds, k, 0, Unchanged{});
  }
};

template <class Condition, class Then, class Else>
struct Terms<Where<Condition, Then, Else>> : Terms<Branch<Condition, Then, Else>> {
  static constexpr bool speculates = true;
};

template <Side S, class Child>
struct Terms<FaceOfCell<S, Child>> : PlainTerms {
  static constexpr int above = S == Side::top ? 1 : 0;
  static constexpr Tap seen_by(std::size_t /*child*/, Tap seen) { return seen.around(above, above); }

  template <class C, class Term>
  FUSE_HD static void list(C /*cursor*/, int k, const Term& term) {
    term(ChildNumber<0>{}, true, k + above, above, Unchanged{});
  }
};

template <class Cells>
struct Terms<BetweenCells<Cells>> : PlainTerms {
  static constexpr Tap seen_by(std::size_t /*child*/, Tap seen) { return seen.around(-1, 0); }

  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    using Value = typename Cells::Value;
    const bool has_below = C::interior || k > cursor.first();
    const bool has_above = C::interior || k < cursor.template last<Place::faces>();
    const auto share = [&](const Value& value) FUSE_DETAIL_FORCE_INLINE -> Value {
      return value * RealOf<Value>(has_below && has_above ? 0.5F : 1.0F);
    };
    term(ChildNumber<0>{}, has_below, k - 1, -1, share);
    term(ChildNumber<0>{}, has_above, k, 0, share);
  }
};

template <class Faces, class Cells>
struct Terms<WithEndCells<Faces, Cells>> : PlainTerms {
  static constexpr Tap seen_by(std::size_t child, Tap seen) { return child == 0 ? seen : seen.around(-1, 0); }

  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    const bool top = !C::interior && k == cursor.template last<Place::faces>();
    const bool bottom = !C::interior && k == cursor.first() && !top;
    term(ChildNumber<0>{}, !top && !bottom, k, 0, Unchanged{});
    term(ChildNumber<1>{}, top, k - 1, -1, Unchanged{});
    term(ChildNumber<1>{}, bottom, k, 0, Unchanged{});
  }
};

template <Side S, int Row, class Child, class Datum>
struct Terms<SetEnd<S, Row, Child, Datum>> : PlainTerms {
  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    using Tree = SetEnd<S, Row, Child, Datum>;
    using Value = typename Tree::Value;
    const bool is_end = Tree::is_end(cursor, k);
    term(ChildNumber<0>{}, !is_end, k, 0, ConvertTo<Value>{});
    term(ChildNumber<1>{}, is_end, k, 0, [](const typename Datum::Value& datum) FUSE_DETAIL_FORCE_INLINE {
      return convert_value<Value>(relabel<typename Tree::Given>(datum));
    });
  }
};

template <Side S, int Ends, class Child>
struct Terms<CopyInward<S, Ends, Child>> : PlainTerms {
  using Tree = CopyInward<S, Ends, Child>;
  static constexpr Tap seen_by(std::size_t /*child*/, Tap seen) {
    return S == Side::bottom ? seen.around(0, 1) : seen.around(-1, 0);
  }

  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    using Value = typename Tree::Value;
    const bool is_end = Tree::is_end(cursor, k);
    const int rows = cursor.template last<Child::place>() + 1 - cursor.first();
    term(ChildNumber<0>{}, !is_end, k, 0, ConvertTo<Value>{});
    term(ChildNumber<0>{}, is_end && (!C::ranged || rows >= largest(Tree::fewest_rows, Ends + 1)),
         k + Tree::inward, Tree::inward, [](const typename Child::Value& value) FUSE_DETAIL_FORCE_INLINE {
           return shifted_to<Value, Tree::inward>(value);
         });
  }
};

template <Side S, class Child>
struct Terms<AtEnd<S, Child>> : PlainTerms {
  static constexpr bool stays_inside = false;
  static constexpr bool starts_from_end = true;

  static constexpr Tap seen_by(std::size_t /*child*/, Tap seen) {
    return {seen.slot, seen.byte, 0, 0, anchor_at<S>, Child::place};
  }

  template <class C, class Term>
  FUSE_HD static void list(C cursor, int /*k*/, const Term& term) {
    const int level = cursor.template from_end<S, Child::place>(0);
    term(ChildNumber<0>{}, !C::ranged || cursor.template defines<Child>(level), level, 0,
         [](const typename Child::Value& value)
             FUSE_DETAIL_FORCE_INLINE { return relabel<typename AtEnd<S, Child>::Value>(value); });
  }
};

/// The defaults for a tree that may read its children at any level.
struct FarTerms : PlainTerms {
  static constexpr bool stays_inside = false;
  static constexpr Tap seen_by(std::size_t /*child*/, Tap seen) { return seen.anywhere(); }
};

template <class Child, class Index>
struct Terms<AtLevel<Child, Index>> : FarTerms {
  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    const int level = Index::at(cursor.template child<1, Child>(), k);
    term(ChildNumber<0>{}, cursor.template defines<Child>(level), level, 0, Unchanged{});
  }
};

template <class Child>
struct Terms<LevelsFrom<Child>> : FarTerms {
  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    term(ChildNumber<0>{}, true, k + Constant<int>::at(cursor.template child<1, Child>(), k), 0, Unchanged{});
  }
};

template <Place P, class Lower, class Upper>
struct Terms<Stacked<P, Lower, Upper>> : FarTerms {
  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    const int cells = Constant<int>::at(cursor.template child<2, Lower, Upper>(), k);
    const bool lower = k < cells + (P == Place::faces ? 1 : 0);
    term(ChildNumber<0>{}, lower, k, 0, Unchanged{});
    term(ChildNumber<1>{}, !lower, k - cells, 0, Unchanged{});
  }
};

template <class Child>
struct Terms<WhereActive<Child>> : PlainTerms {
  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    const CellRange rows =
        rows_in(Read<CellRange, Place::surface>::at(cursor.template child<1, Child>(), 0), Child::place);
    term(ChildNumber<0>{}, k >= rows.begin && k < rows.end, k, 0, Unchanged{});
  }
};

/// A shared matrix is never an input, so its tables count as constants.
template <class Entry, bool Sparse, class X>
struct Terms<MatrixTimes<Entry, Sparse, X>> : FarTerms {
  template <class C, class Term>
  FUSE_HD static void list(C cursor, int k, const Term& term) {
    MatrixTimes<Entry, Sparse, X>::for_each_entry(
        cursor, k, [&](const Entry& entry, int level) FUSE_DETAIL_FORCE_INLINE {
          term(ChildNumber<2>{}, true, level, 0,
               [&](const typename X::Value& x) FUSE_DETAIL_FORCE_INLINE { return entry * x; });
        });
  }
};

template <std::size_t Index, class First, class... Rest>
struct ChildAt : ChildAt<Index - 1, Rest...> {};
template <class First, class... Rest>
struct ChildAt<0, First, Rest...> {
  using Type = First;
};

template <class Tree, unsigned By, class Children = ChildrenOf<Tree>>
struct LinearRule;

template <class Tree, unsigned By, class... Children>
struct LinearRule<Tree, By, ChildList<Children...>> {
  using Value = typename Tree::Value;
  using List = Terms<Tree>;
  static constexpr bool varies = any_varies<Value, By>(ChildList<Children...>{});

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    describe_children(taps, seen, std::index_sequence_for<Children...>{});
  }

  template <class Moved, class C>
  FUSE_HD static Value change(C cursor, int k) {
    Value sum = no_change<Value>();
    List::list(cursor, k,
               [&]<std::size_t Index, class Map>(ChildNumber<Index> /*child*/, [[maybe_unused]] bool taken,
                                                 [[maybe_unused]] int level, int /*offset*/,
                                                 [[maybe_unused]] const Map& map) FUSE_DETAIL_FORCE_INLINE {
                 using Child = typename ChildAt<Index, Children...>::Type;
                 if constexpr (detail::varies<Child, By>) {
                   if (is_evaluated<C>(taken))
                     add_reals(sum, only_if<Value>(taken, map(change_of<Child, By, Moved>(
                                                              leaves_of<Index>(cursor), level))));
                 }
               });
    return sum;
  }

  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const Value& sensitivity, Sink& sink) {
    List::list(cursor, k,
               [&]<std::size_t Index, class Map>(ChildNumber<Index> /*child*/, [[maybe_unused]] bool taken,
                                                 [[maybe_unused]] int level, [[maybe_unused]] int further,
                                                 [[maybe_unused]] const Map& map) FUSE_DETAIL_FORCE_INLINE {
                 using Child = typename ChildAt<Index, Children...>::Type;
                 if constexpr (detail::varies<Child, By>) {
                   if (is_evaluated<C>(taken)) {
                     pull_through<Child, By>(
                         leaves_of<Index>(cursor), level, List::starts_from_end ? 0 : offset + further,
                         back_through<typename Child::Value>(map, only_if(taken, sensitivity)), sink);
                   }
                 }
               });
  }

 private:
  template <class Taps, std::size_t... I>
  static constexpr void describe_children(Taps& taps, Tap seen, std::index_sequence<I...> /*children*/) {
    (describe_tree<Children, By>(taps, List::seen_by(I, seen.child<I, Children...>())), ...);
  }

  template <class C>
  FUSE_HD static bool is_evaluated(bool taken) {
    return (List::speculates && (C::interior || C::in_batch)) || taken;
  }

  template <std::size_t Index, class C>
  FUSE_HD static auto leaves_of(C cursor) {
    if constexpr (List::stays_inside) {
      return cursor.template child<Index, Children...>();
    } else {
      return cursor.template child<Index, Children...>().anywhere();
    }
  }

  template <class V, class Map>
  FUSE_HD static V back_through([[maybe_unused]] const Map& map, const Value& sensitivity) {
    if constexpr (std::is_same_v<Map, Unchanged> || std::is_same_v<Map, ConvertTo<V>>) {
      return sensitivity;
    } else {
      return transposed<V>(map, sensitivity);
    }
  }
};

template <class Tree, unsigned By>
  requires requires { Terms<Tree>::speculates; }
struct TreeRule<Tree, By> : LinearRule<Tree, By> {};

}  // namespace fuse::detail
