// The options of `remap`: a method, and a rule for targets that lie outside the range of the source.
#pragma once

#include <cstdint>

#include <fuse/kernel/remap/coordinate.hpp>

namespace fuse {
namespace detail {

enum class Remapping : std::uint8_t { linear, log_linear, piecewise_constant, parabolic };

template <Remapping Method>
struct RemapMethod {};

template <Outside Rule>
struct OutsideRule {};

/// The options of one call. `methods` and `rules` count how many of each kind were given.
struct RemapOptions {
  Remapping method = Remapping::linear;
  Outside rule = Outside::nearest;
  int methods = 0;
  int rules = 0;

  template <Remapping Method>
  constexpr void take(const RemapMethod<Method>* /*option*/) {
    method = Method;
    ++methods;
  }
  template <Outside Rule>
  constexpr void take(const OutsideRule<Rule>* /*option*/) {
    rule = Rule;
    ++rules;
  }
  constexpr void take(const void* /*other*/) {}
};

template <class... Options>
constexpr RemapOptions remap_options() {
  constexpr RemapOptions found = [] {
    RemapOptions options;
    (options.take(static_cast<const Options*>(nullptr)), ...);
    return options;
  }();
  static_assert(found.methods <= 1 && found.rules <= 1 && found.methods + found.rules == sizeof...(Options),
                "fuse::remap takes at most one of remapping::linear, log_linear, piecewise_constant and "
                "parabolic, and at most one of beyond::nearest, linear, missing and fail");
  return found;
}

}  // namespace detail

/// The methods of `remap`. The first two interpolate values at points, and the others conserve the integral
/// of means over cells.
namespace remapping {
inline constexpr detail::RemapMethod<detail::Remapping::linear> linear;
/// Linear in the logarithm of the coordinate, which must be positive.
inline constexpr detail::RemapMethod<detail::Remapping::log_linear> log_linear;
inline constexpr detail::RemapMethod<detail::Remapping::piecewise_constant> piecewise_constant;
/// A monotone parabola in each cell.
inline constexpr detail::RemapMethod<detail::Remapping::parabolic> parabolic;
}  // namespace remapping

/// What `remap` gives outside the range of the source's coordinate.
namespace beyond {
/// The outermost value.
inline constexpr detail::OutsideRule<detail::Outside::nearest> nearest;
/// The line through the outermost two points. Conservative methods do not take it.
inline constexpr detail::OutsideRule<detail::Outside::linear> linear;
/// NaN.
inline constexpr detail::OutsideRule<detail::Outside::missing> missing;
/// NaN, and a `KernelError`. A conservative method also fails if the target leaves out a part of the source.
inline constexpr detail::OutsideRule<detail::Outside::fail> fail;
}  // namespace beyond

}  // namespace fuse
