// Assignments to fields and to whole states.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/on_grid.hpp>
#include <fuse/expr/statements.hpp>
#include <fuse/field/state.hpp>

namespace fuse {
namespace detail {

enum class Assignment { set, add, subtract };

template <class From, class To>
constexpr bool check_assignable() {
  if constexpr (is_vector<From> && is_vector<To>) {
    static_assert(
        converts_to<From, To>,
        "fuse: the field holds vectors of another basis or with fewer axes; convert the right side with "
        "covariant3(u), contravariant3(u), physical3(u) or their 12 and 123 forms");
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    static_assert(never<To>,
                  "fuse: an int or bool field cannot hold a real value; assign a condition or an integer");
    return false;
  } else {
    static_assert(converts_to<From, To>,
                  "fuse: the right side is not of the field's type; take a scalar from a vector with "
                  "component<3>(u), or make a vector with make_vector<Physical3>(w)");
  }
  return converts_to<From, To>;
}

/// Converts the right side of an assignment to the field's type and location.
template <class G, class L, class V, class X>
auto right_side(const X& x) {
  const auto nothing = zero_on<V, L::place, G>(nullptr);
  if constexpr (Absent<X>) {
    return nothing;
  } else if constexpr (Number<X> && std::is_floating_point_v<V>) {
    return placed<L::place, G>(static_cast<V>(x));
  } else if constexpr (requires { x.per_column(); }) {
    static_assert(never<X>, "fuse: a reduction is not an expression; assign reduce(...) of it");
    return nothing;
  } else {
    const auto value = placed<L::place, G>(x);
    using Tree = typename decltype(value)::Tree;
    if constexpr (!check_assignable<typename Tree::Value, V>() || !check_defined<Tree>()) {
      return nothing;
    } else {
      return in_each_column(converted<V>(value));
    }
  }
}

/// Repeats `value` at each point of the field's extra axis, if the field has one and the value does not.
template <class F, class X>
auto spanning(const F& field, const X& value) {
  constexpr int width = TreeOf<F>::width;
  static_assert(X::Tree::width <= width,
                "fuse: the right side has an extra axis and the field has none; use axis_sum(x)");
  if constexpr (X::Tree::width < width) {
    const Capture axis = capture_nothing(Access::inside(field)->grid, field.axis().count());
    return Expr<typename F::Grid, Widen<width, typename X::Tree>, typename X::Stages>(
        capture_parts({&value.capture, &axis}, X::Tree::cost));
  } else {
    return value;
  }
}

/// A plain number has no grid, so it gets the field's. Its stage needs that to know the active levels.
template <class F, class G, class Tree, class Stages>
Expr<G, Tree, Stages> located(const F& field, const Expr<G, Tree, Stages>& value) {
  return Expr<G, Tree, Stages>(value.capture->grid ? value.capture
                                                   : capture_on(Access::inside(field)->grid, value.capture));
}

template <Assignment How, class G, class L, class V, Layout Stored, class X>
auto assign_field(const BasicField<G, L, V, Stored>& field, const X& x) {
  static_assert(Stored != Layout::profile,
                "fuse: all columns share a profile or a parameter, so no statement can write it; use fill, "
                "from_host or set");
  const auto finish = [&](const auto& value, StageReason reason) {
    const auto result = staged(spanning(field, located(field, value)), reason, field.name().c_str());
    return StatementFrom<decltype(result), typename decltype(lift(field))::Stages>{
        make_assignment(Access::inside(field), result.capture)};
  };
  if constexpr (How != Assignment::set && is_zero<X>) {
    return together();
  } else if constexpr (Stored == Layout::axis_list) {
    // See ops/column/axis_lists.hpp.
    return write_points(std::integral_constant<Assignment, How>{}, field,
                        located(field, right_side<G, L, V>(x)));
  } else if constexpr (How == Assignment::set) {
    return finish(right_side<G, L, V>(x), StageReason::statement);
  } else {
    using Operation = std::conditional_t<How == Assignment::add, Add, Subtract>;
    return finish(converted<V>(apply_at_points<Operation>(lift(field), right_side<G, L, V>(x))),
                  StageReason::increment);
  }
}

/// If the right side lies on a derived grid, the field is assigned as that grid sees it.
template <class F, class X>
auto target_for(const F& field, const X& x) {
  if constexpr (Expression<X> && requires { requires TraitsOf<typename X::Grid>::derived; }) {
    if constexpr (std::is_same_v<typename X::Grid, typename F::Grid>) {
      if (!Access::inside(x.grid())) return field;  // A constant suits any grid.
    }
    return field_on(x.grid(), field);
  } else {
    return field;
  }
}

template <Assignment How, class Target, class Source>
auto assign_state(const Target& target, const Source& source) try {
  // A number or `zero` goes to every member.
  constexpr bool to_all = Absent<Source> || Number<Source>;
  if constexpr (is_field<Target> && !is_list<Source> && !StateStruct<Source>) {
    return assign_field<How>(target_for(target, source), source);
  } else if constexpr (is_list<Target> && (to_all || is_list<Source>)) {
    const auto assign_item = [&](std::size_t index) {
      if constexpr (to_all) {
        return assign_state<How>(target[index], source);
      } else {
        return assign_state<How>(target[index], source[index]);
      }
    };
    if constexpr (!to_all) {
      if (target.size() != source.size()) {
        refuse({"a list of ", target.size(), " fields cannot be assigned a list of ", source.size()});
      }
    }
    std::vector<decltype(assign_item(0))> items;
    items.reserve(target.size());
    for (std::size_t index = 0; index < target.size(); ++index) items.push_back(assign_item(index));
    return together(items);
  } else if constexpr (StateStruct<Target> && to_all) {
    return with_members(
        target, [&](const auto&... fields) { return together(assign_state<How>(fields, source)...); });
  } else if constexpr (StateStruct<Target> && same_template<Target, Source>) {
    return with_members(target, [&](const auto&... fields) {
      return with_members(
          source, [&](const auto&... values) { return together(assign_state<How>(fields, values)...); });
    });
  } else {
    static_assert(
        never<Target>,
        "fuse: the two sides do not match; a field takes an expression, and a state takes the same struct "
        "filled with expressions");
    return together();
  }
}
FUSE_DETAIL_CATCH_NO_MEMORY

template <class Target>
class Into {
 public:
  explicit Into(const Target& target) : target_(target) {}

  template <class Source>
  auto operator=(
      const Source& source) const {  // NOLINT(misc-unconventional-assign-operator): makes a statement
    return assign_state<Assignment::set>(target_, source);
  }
  template <class Source>
  auto operator+=(const Source& source) const {
    return assign_state<Assignment::add>(target_, source);
  }
  template <class Source>
  auto operator-=(const Source& source) const {
    return assign_state<Assignment::subtract>(target_, source);
  }

 private:
  Target target_;
};

}  // namespace detail

/// The left side of a statement: `into(a) = e`, `into(a) += e` or `into(a) -= e`. A statement reads all its
/// inputs before it writes, and a state is assigned at once.
template <State Target>
[[nodiscard]] detail::Into<Target> into(const Target& target) try {
  return detail::Into<Target>(target);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
