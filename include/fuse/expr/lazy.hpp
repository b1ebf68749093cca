// `lazy`, which gives a value an identity and hides its tree.
#pragma once

#include <string>
#include <typeinfo>

#include <fuse/expr/expression.hpp>
#include <fuse/kernel/active_range.hpp>

namespace fuse {
namespace detail {

template <class... Results>
const std::vector<ArrayShape>& output_shapes() try {
  // The list is never destroyed, since the destructor of a static object may still need it.
  static const std::vector<ArrayShape>& shapes = *new std::vector<ArrayShape>([] {
    std::vector<ArrayShape> found;
    [[maybe_unused]] const auto add = [&](const std::vector<ScalarType>& types, Place place, int points) {
      for (const ScalarType type : types) found.push_back({.type = type, .place = place, .points = points});
    };
    (add(scalar_types<typename Results::Value>(), Results::place, Results::width - 1), ...);
    return found;
  }());
  return shapes;
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Adds a stage of the type `Stage`, which runs on the leaves of `source`. The result is an expression with
/// the tree `Result`, which reads the first of the stage's `outputs`. That list must last for ever.
template <class Stage, class Result, class G, class Tree, class Stages>
auto add_stage_with(const std::vector<ArrayShape>& outputs, const Expr<G, Tree, Stages>& source,
                    StageReason reason, const char* name, const char* failure = nullptr,
                    const ColumnGroups* groups = nullptr) {
  StageKind kind{&typeid(Stage),
                 &outputs,
                 Stage::cost,
                 Stage::serial,
                 Stage::level_wait,
                 Stage::serial_lanes,
                 Stage::takes_batches && !has_range<G>,
                 Stage::listed,
                 Result::undefined_bottom,
                 Result::undefined_top,
                 failure,
                 groups};
  if constexpr (has_range<G>) {
    kind.type = &typeid(OnActiveLevels<Stage>);
    return make_expr(type_of<G>, type_of<Result>,
                     Union<typename TraitsOf<G>::Stages, Stages, TypeSet<OnActiveLevels<Stage>>>{},
                     capture_stage(source.capture, kind, reason, name));
  } else {
    return make_expr(type_of<G>, type_of<Result>, Union<Stages, TypeSet<Stage>>{},
                     capture_stage(source.capture, kind, reason, name));
  }
}

/// The same for outputs that are known when compiling: those of `Result`, and then those of `Others`.
template <class Stage, class Result, class... Others, class G, class Tree, class Stages>
auto add_stage(const Expr<G, Tree, Stages>& source, StageReason reason, const char* name,
               const char* failure = nullptr, const ColumnGroups* groups = nullptr) {
  return add_stage_with<Stage, Result>(output_shapes<Result, Others...>(), source, reason, name, failure,
                                       groups);
}

/// Makes `x` a stage, unless it is a plain read of a field or of another stage.
template <class G, class Tree, class Stages>
auto staged(const Expr<G, Tree, Stages>& x, StageReason reason, const char* name) {
  using Value = typename Expr<G, Tree, Stages>::Value;
  static_assert(Storable<Value>,
                "fuse: a lazy value is a float, double, int, bool or vector, or a plain struct of these");
  if constexpr (is_read<Tree> || !Storable<Value>) {
    return x;
  } else {
    return add_stage<MapStage<Tree>, decltype(read_of<Tree>(type_of<Value>))>(x, reason, name);
  }
}

/// The cost of giving a value a stage of its own, on the scale of a tree's `cost`.
inline constexpr int stage_cost = 12;

/// Makes `x` a stage if that is cheaper than evaluating it `Repeats` more times.
template <int Repeats, class G, class Tree, class Stages>
auto staged_if_costly(const Expr<G, Tree, Stages>& x, const char* name) {
  if constexpr (Repeats * Tree::cost > stage_cost && Storable<typename Tree::Value>) {
    return staged(x, StageReason::helper, name);
  } else {
    return x;
  }
}

}  // namespace detail

/// Names a value. One call computes it once per point however many stencils and statements read it, and again
/// only after one of its inputs was written. The name appears in `explain` and in messages.
template <Expression X>
[[nodiscard]] auto lazy(const X& x, const std::string& name = {}) {
  if constexpr (detail::is_zero_tree<detail::TreeOf<X>>) {
    return x;
  } else {
    return detail::staged(detail::lift(x), detail::StageReason::lazy, name.c_str());
  }
}

[[nodiscard]] inline Zero lazy(Zero /*absent*/, const std::string& /*name*/ = {}) { return zero; }

}  // namespace fuse
