// The value and the gradient of a loss.
#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include <fuse/gradient/loss_call.hpp>
#include <fuse/gradient/statements.hpp>
#include <fuse/run/reduce.hpp>

namespace fuse {
namespace detail {

template <class T>
inline constexpr bool is_loss = false;
template <Total T, class X, class Mask>
inline constexpr bool is_loss<ReductionOf<T, X, Mask>> = T == Total::sum || T == Total::integral;

template <class Step>
struct Steps {
  int count;
  Step step;
  std::function<void(int)> before_step;
};

template <class T>
inline constexpr bool is_steps = false;
template <class Step>
inline constexpr bool is_steps<Steps<Step>> = true;

/// Statements, or what `over_steps` returns.
template <class T>
concept WorkOrSteps = Statement<T> || is_steps<T>;

inline namespace FUSE_DETAIL_COMPILER {

/// The exact sum over all columns, at each level of an array.
template <class Real>
std::vector<double> sums_over_columns(const GridData& grid, const ScalarArray& array) {
  // A weight only tells which values to leave out, so the values can be their own.
  const Strided values = array.parts()[0].memory;
  std::vector<Tally> tallies = run_level_tallies(
      grid,
      LevelTallyJob<Real>{LevelTotal::sum, values, values, static_cast<unsigned>(array.columns), array.rows});
  if (const Share* share = share_of(grid.columns)) combine_tallies(*share->ranks, tallies.data(), array.rows);
  std::vector<double> sums;
  sums.reserve(tallies.size());
  for (const Tally& tally : tallies) sums.push_back(tallied_sum(tally));
  return sums;
}

/// Turns the sensitivity of one input into its gradient.
template <class X, class Companion>
auto gradient_from(const X& input, const Companion& sensitivity) {
  if constexpr (is_table<X>) {
    return sensitivity.to_host();
  } else if constexpr (X::layout != Layout::profile) {
    return sensitivity;
  } else if constexpr (std::is_same_v<typename X::Location, Surface>) {
    static_assert(std::floating_point<typename X::Value>,
                  "fuse: a gradient cannot be by a parameter that is an int");
    return sums_over_columns<typename X::Value>(*Access::inside(input)->grid,
                                                Access::inside(sensitivity)->front())[0];
  } else {
    const X gradient = field_like(input, "'", false);
    HostField host(*Access::inside(gradient));
    for (int scalar = 0; const auto& array : Access::inside(sensitivity)->arrays) {
      if (array->shape.type != ScalarType::int32) {
        const auto sums =
            (array->shape.type == ScalarType::float64
                 ? sums_over_columns<double>
                 : sums_over_columns<typename X::Grid::Real>)(*Access::inside(input)->grid, *array);
        for (int k = 0; k < length(sums); ++k) host[scalar].set(0, k, sums[k]);
      }
      ++scalar;
    }
    host.upload();
    return gradient;
  }
}

template <class Work, class Loss, class... X>
auto prepare_gradient_of(LossJob job, const Work& work, const Loss& loss, const X&... inputs) try {
  static_assert(is_loss<Loss>, "fuse: a loss is sum(x) or integral(x); for a norm, write sum(square(x))");
  const auto summands = lazy(loss.summands(), "terms of the loss");
  const auto per_column = sum(summands).per_column();
  const auto totals = totals_for(per_column);
  const auto terms =
      make_local(summands.grid(), LocationAt<decltype(summands)::Tree::place>{}, "terms of the loss");
  const auto before = group(StatementNode::Kind::plain_list, work);
  const auto ending = together(into(terms) = summands, into(totals) = per_column);
  // The value of the loss needs no derivative.
  using Set = Union<typename decltype(before)::Stages, typename decltype(into(terms) = summands)::Stages,
                    TypeSet<Opaque<typename decltype(ending)::Stages>>>;
  using Found = RulesWith<true, DemandsOf<X...>, Set>;
  const std::tuple sensitivities{make_sensitivity(inputs)...};
  job.work = before.node;
  job.request = DerivativeRequest{.work = ending.node,
                                  .outputs = {{Access::inside(terms), nullptr}},
                                  .kept = Access::inside(totals),
                                  .overwrites = true};
  std::apply([&](const auto&... each) { (add_named<true>(job.request, by_input(inputs, each)), ...); },
             sensitivities);
  return [=, call = prepare_loss(std::move(job), Found::table(), stage_table(typename Found::Stages{}))] {
    return std::apply(
        [&](const auto&... each) {
          const auto clear = []<class Leaf>(const Leaf& sensitivity) {
            if constexpr (!is_field<Leaf>) sensitivity.clear();
            return sensitivity;
          };
          (static_cast<void>(map_leaves(each, clear)), ...);
          call();
          const HeldExceptions held;
          const auto finish = [](const auto& input, const auto& sensitivity) {
            return gradient_from(input, sensitivity);
          };
          // The braces fix the order of the calls, which must be the same on all ranks.
          return std::tuple{
              std::get<0>(tally_columns<decltype(sum(summands))>(std::index_sequence<0>{}, totals)),
              map_leaves(inputs, finish, each)...};
        },
        sensitivities);
  };
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail

/// A handle to a prepared gradient. `Results` are the types of the gradients, in the order of the inputs.
template <class... Results>
class PreparedGradient {
 public:
  /// Does what `value_and_gradient` would, with the values that the fields and parameters have by then. Each
  /// run returns the same fields, and overwrites them.
  [[nodiscard]] std::tuple<double, Results...> run() const { return inside_(); }

 private:
  friend detail::Access;
  explicit PreparedGradient(std::function<std::tuple<double, Results...>()> call)
      : inside_(std::move(call)) {}

  std::function<std::tuple<double, Results...>()> inside_;
};

/// Stands for `count` runs of the statement `step`, ahead of a loss. Steps are run again on the way back, so
/// `before_step(n)` is called several times for each n from 0 on. It may set parameters and fields that the
/// step only reads, such as the time or observations, and must do so from n alone.
template <Statement Step>
[[nodiscard]] detail::Steps<Step> over_steps(int count, const Step& step,
                                             std::function<void(int)> before_step = {}) {
  if (count < 0) detail::refuse({"over_steps: the number of steps cannot be ", count});
  return {count, step, std::move(before_step)};
}

inline namespace FUSE_DETAIL_COMPILER {

/// Takes what `value_and_gradient` takes, and does all its planning and allocating now.
template <detail::WorkOrSteps Work, detail::Reduction Loss, detail::GradientInput... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] auto prepare_gradient(const Work& work, const Loss& loss, const X&... inputs) {
  const auto call = [&] {
    if constexpr (Statement<Work>) {
      return detail::prepare_gradient_of({}, work, loss, inputs...);
    } else {
      return detail::prepare_gradient_of({{}, {}, work.count, work.before_step}, work.step, loss, inputs...);
    }
  }();
  return [&]<class... Results>(std::tuple<double, Results...>* /*results*/) {
    return detail::Access::make<PreparedGradient<Results...>>(call);
  }(detail::type_of<decltype(call())>);
}

template <detail::Reduction Loss, detail::GradientInput... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] auto prepare_gradient(const Loss& loss, const X&... inputs) {
  return prepare_gradient(together(), loss, inputs...);
}

/// `value_and_gradient(work, loss, inputs...)` returns a std::tuple of the value that the loss has after the
/// work, and its gradient by each input. The work may be left out, and no field keeps what it writes. The
/// gradient by a field or a profile is a new one, by a parameter a double, and by a table a
/// std::vector<double>. It waits for the device, and on distributed columns it is collective.
template <class... Arguments>
  requires requires(const Arguments&... arguments) { prepare_gradient(arguments...); }
[[nodiscard]] auto value_and_gradient(const Arguments&... arguments) {
  return prepare_gradient(arguments...).run();
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse
