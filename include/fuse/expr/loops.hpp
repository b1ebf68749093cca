// Loops over statements. Each column makes its own number of passes.
#pragma once

#include <concepts>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/statements.hpp>

namespace fuse {
namespace detail {

/// Turns the count of a loop into an int in each column.
template <class Count>
auto pass_count(const Count& count) {
  if constexpr (Expression<Count>) {
    static_assert(
        std::same_as<typename Count::Value, int> && is_per_column<Count>,
        "fuse: the count of a loop is an int, or one int for each column; round a real one with to_int(x)");
    return staged(in_each_column(lift(count)), StageReason::helper, "count");
  } else {
    static_assert(std::integral<Count>, "fuse: the count of a loop is an int, or one int for each column");
    // An int constant is the same on every type of grid.
    return staged(lift<Grid<double>>(count), StageReason::helper, "count");
  }
}

template <class ExtraStages, class Count, class... S>
auto make_loop(const Count& count, const Capture* proceed, const S&... statements) try {
  const auto passes = pass_count(count);
  const auto body = group(StatementNode::Kind::plain_list, statements...);
  return StatementOf<Union<typename decltype(passes)::Stages, ExtraStages, typename decltype(body)::Stages,
                           TypeSet<Needs<Feature::control>>>>(
      make_group(StatementNode::Kind::loop, {body.node}, &passes.capture, proceed));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace detail

/// Runs the statements, as a plain list, `count` times. The count is an int, or an int for each column, and
/// is read once before the first pass. Each pass sees the results of the one before.
template <Operand Count, Statement... S>
auto repeat(const Count& count, const S&... statements) {
  return detail::make_loop<detail::TypeSet<>>(count, nullptr, statements...);
}

/// Like `repeat`, but a column stops as soon as `done` holds there, which is tested before each pass.
/// Reaching `cap` is not an error: follow the loop with `require(done, ...)` to make it one.
template <Expression Done, Operand Count, Statement... S>
auto repeat_until(const Done& done, const Count& cap, const S&... statements) {
  static_assert(
      std::same_as<typename Done::Value, bool> && detail::is_per_column<Done>,
      "fuse::repeat_until takes one condition for each column, such as column_max(abs(change)) < 1e-9");
  const auto proceed = detail::staged(!done, detail::StageReason::helper, "loop condition");
  return detail::make_loop<typename decltype(proceed)::Stages>(cap, &proceed.capture, statements...);
}

}  // namespace fuse
