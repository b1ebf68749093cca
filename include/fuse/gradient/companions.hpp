// Names the inputs and the outputs of a derivative, each with the *companion* that holds its change or its
// sensitivity.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/expr/expression.hpp>
#include <fuse/field/state.hpp>
#include <fuse/gradient/request.hpp>
#include <fuse/gradient/table_sensitivity.hpp>

namespace fuse {
namespace detail {

template <class T>
inline constexpr bool is_real_table = false;
template <std::floating_point Real, int Rank>
inline constexpr bool is_real_table<Table<Real, Rank>> = true;

/// A field, a profile, a parameter, a table of reals, or a state of these.
template <class T>
concept GradientInput = State<T> || is_real_table<T>;

/// What the fields and tables that a derivative names ask of its compiled code.
template <class R, unsigned By, int Width, bool Views>
struct Demands {
  using Real = R;
  static constexpr unsigned by = By;
  static constexpr int width = Width;
  using Stages = std::conditional_t<Views, TypeSet<Needs<Feature::views>>, TypeSet<>>;

  template <class Other, unsigned OtherBy, int OtherWidth, bool OtherViews>
  auto operator+(Demands<Other, OtherBy, OtherWidth, OtherViews> /*other*/) const {
    static_assert(std::is_same_v<R, Other>,
                  "fuse: the inputs and outputs of a gradient must have one precision");
    return Demands<R, By | OtherBy, largest(Width, OtherWidth), Views || OtherViews>{};
  }
};

template <class X>
auto demands_of([[maybe_unused]] const X& x) {
  if constexpr (is_real_table<X>) {
    return Demands<decltype(table_entry(std::declval<typename X::View>(), 0)), by_tables, 1, false>{};
  } else if constexpr (is_field<X>) {
    using G = typename X::Grid;
    constexpr bool views = X::layout == Layout::view || X::layout == Layout::axis_list ||
                           !std::is_same_v<StorageNeeds<G>, TypeSet<>>;
    return Demands<typename G::Real, X::layout == Layout::profile ? by_profiles : 0,
                   X::layout == Layout::axis ? axis_width<G> : 1, views>{};
  } else if constexpr (is_list<X>) {
    return decltype(demands_of(x[0])){};
  } else {
    static_assert(StateStruct<X>,
                  "fuse: a gradient is by and of fields, profiles, parameters and tables of reals; assign an "
                  "expression to a field or a local variable, and make a number a parameter");
    return decltype(with_members(x, [](const auto&... members) { return (demands_of(members) + ...); })){};
  }
}

template <class... X>
using DemandsOf = decltype((demands_of(std::declval<const X&>()) + ...));

template <bool IsInput, class X, class Companion>
struct Named {
  X named;
  Companion companion;
};

template <class T>
inline constexpr bool is_named = false;
template <bool IsInput, class X, class Companion>
inline constexpr bool is_named<Named<IsInput, X, Companion>> = true;

/// What `by_input` or `of_output` returns.
template <class T>
concept InputOrOutput = is_named<T>;

template <class Real, int Rank>
int count_entries(const Table<Real, Rank>& table) {
  int entries = 1;
  for (int dimension = 0; dimension < Rank; ++dimension) entries *= table.extent(dimension);
  return entries;
}

template <bool Reverse, class X, class Companion>
void add_table(DerivativeRequest& request, const X& table, const Companion& companion) {
  static_assert(std::is_same_v<Companion, std::conditional_t<Reverse, TableSensitivity, X>>,
                "fuse: the change of a table is a table of the same shape, and its sensitivity comes from "
                "make_sensitivity");
  const int entries = count_entries(table);
  if constexpr (Reverse) {
    if (companion.size() != entries)
      refuse({"a table of ", entries, " entries has the sensitivity of one with ", companion.size()});
  } else {
    for (int dimension = 0; dimension < table_rank<typename X::View>; ++dimension) {
      if (companion.extent(dimension) != table.extent(dimension))
        refuse({"the change of a table has other extents than the table"});
    }
  }
  request.tables.push_back({Access::inside(table).data, Access::inside(companion).data, entries});
}

template <bool Reverse, bool IsInput, class X, class Companion>
void add_named(DerivativeRequest& request, const Named<IsInput, X, Companion>& pair) {
  std::vector<Companioned>& list = IsInput ? request.inputs : request.outputs;
  const int state = length(list);
  const auto add = [&]<class Leaf, class Other>(const Leaf& leaf, const Other& companion) {
    if constexpr (is_table<Leaf>) {
      static_assert(IsInput || !is_table<Leaf>, "fuse: no statement can write a table, so it is no output");
      add_table<Reverse>(request, leaf, companion);
    } else {
      static_assert(IsInput || Leaf::layout != Layout::profile,
                    "fuse: no statement can write a profile or a parameter, so it is no output");
      static_assert(
          requires {
            requires is_field<Other> && std::is_same_v<typename Leaf::Value, typename Other::Value>;
          },
          "fuse: a change or a sensitivity is a field with the same type of value; make it with make_like or "
          "make_sensitivity");
      list.push_back({Access::inside(leaf), Access::inside(companion), state});
    }
    return leaf;
  };
  static_cast<void>(map_leaves(pair.named, add, pair.companion));
}

/// The companion of a table asks for nothing.
template <bool IsInput, class X, class Companion>
auto demands_of(const Named<IsInput, X, Companion>& pair) {
  return decltype(demands_of(pair.named) + demands_of(map_leaves(
                                               pair.companion,
                                               []<class Leaf>(const Leaf& companion, const auto& named) {
                                                 if constexpr (is_field<Leaf>) {
                                                   return companion;
                                                 } else {
                                                   return named;
                                                 }
                                               },
                                               pair.named))){};
}

}  // namespace detail

/// Names an input of `tangent` with its change, or one of `adjoint` with its sensitivity.
template <detail::GradientInput X, class Companion>
[[nodiscard]] detail::Named<true, X, Companion> by_input(const X& input, const Companion& companion) {
  return {input, companion};
}

/// Names an output of `tangent` with its change, or one of `adjoint` with its sensitivity.
template <State X, State Companion>
[[nodiscard]] detail::Named<false, X, Companion> of_output(const X& output, const Companion& companion) {
  return {output, companion};
}

/// Makes the zeroed companion that `adjoint` takes. For a profile or a parameter that is a field, in which
/// each column has its own part of the sensitivity.
template <detail::GradientInput X>
[[nodiscard]] auto make_sensitivity(const X& x) {
  return detail::map_leaves(x, []<class Leaf>(const Leaf& leaf) {
    using namespace detail;
    if constexpr (is_table<Leaf>) {
      return Access::make<TableSensitivity>(Access::inside(leaf).data->grid, count_entries(leaf));
    } else if constexpr (Leaf::layout == Layout::profile) {
      return allocate_field<typename Leaf::Value, Layout::columns, typename Leaf::Location>(
          leaf.grid(), leaf.name() + "'");
    } else {
      return field_like(leaf, "'", false);
    }
  });
}

}  // namespace fuse
