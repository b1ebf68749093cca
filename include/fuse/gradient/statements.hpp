// The statements of the two modes.
#pragma once

#include <fuse/gradient/companions.hpp>
#include <fuse/gradient/rules/rule_table.hpp>

namespace fuse {
namespace detail {

template <bool Reverse, class Wanted, class Set>
using RulesWith =
    Rules<Reverse, Wanted::by, typename Wanted::Real, Wanted::width, Union<Set, typename Wanted::Stages>>;

template <bool Reverse, class Work, bool... IsInput, class... X, class... Companions>
auto derivative_of(const Work& work, const Named<IsInput, X, Companions>&... named) try {
  static_assert((IsInput || ...) && (!IsInput || ...),
                "fuse: a tangent or an adjoint needs both by_input(...) and of_output(...)");
  const auto all = group(StatementNode::Kind::plain_list, work);
  using Found = RulesWith<Reverse, decltype((demands_of(named) + ...)), typename decltype(all)::Stages>;
  DerivativeRequest request{all.node};
  (add_named<Reverse>(request, named), ...);
  return StatementOf<typename Found::Stages>(
      (Reverse ? derive_reverse : derive_forward)(request, Found::table()));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace detail

/// Forward mode. The statement does `work`, and sets the change of each output from those of the inputs. An
/// input is what a field holds before the work, and an output what it holds afterwards.
template <Statement Work, detail::InputOrOutput... Named>
auto tangent(const Work& work, const Named&... named) {
  return detail::derivative_of<false>(work, named...);
}

/// Reverse mode. The statement adds to the sensitivity of each input what it gets from those of the outputs,
/// and writes nothing else. A companion that serves both an input and an output is replaced.
template <Statement Work, detail::InputOrOutput... Named>
auto adjoint(const Work& work, const Named&... named) {
  return detail::derivative_of<true>(work, named...);
}

}  // namespace fuse
