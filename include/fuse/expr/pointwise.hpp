// The user's own point functions.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/expr/precise.hpp>

namespace fuse {
namespace detail {

struct CallFunction {
  static constexpr int cost = 20;  // a guess: enough that a stencil does not evaluate it twice
  template <class Function, class... Arguments>
  FUSE_HD auto operator()(const Function& function, const Arguments&... arguments) const
      -> decltype(function(arguments...)) {
    return function(arguments...);
  }
};

template <class G, class Value>
constexpr void check_precision() {
  static_assert(
      !std::is_floating_point_v<Value> || std::is_same_v<Value, typename G::Real>,
      "fuse: this function's result is not in the precision of the grid; write its numbers as T(0.5), "
      "where T is the type of its arguments");
}

template <class G, class Function, class... Arguments>
auto call_at_points(const Function& function, const Arguments&... arguments) {
  if constexpr (CallableWith<Function, typename Arguments::Value...>) {
    const auto result = apply_at_points<CallFunction>(constant<G>(function), arguments...);
    check_precision<G, typename decltype(result)::Value>();
    return result;
  } else {
    static_assert(
        never<Function>,
        "fuse::pointwise: the function cannot be called with the values of these arguments; it needs a "
        "const FUSE_HD operator() that takes one point's value of each, and to be differentiated it must be "
        "a "
        "template over their type");
    return constant<G>(typename G::Real{});
  }
}

/// Parameter structs stay as they are.
template <class D, class X>
auto promoted_argument(const X& x) {
  if constexpr (X::Tree::place == Place::anywhere && !Number<typename X::Value> &&
                !is_vector<typename X::Value>) {
    return x;
  } else {
    return promoted<D>(x);
  }
}

/// If any argument has derivatives, all real ones become duals of one type, as a function of `T` expects.
template <class G, class Function, class... Arguments>
auto call_in_one_type(const Function& function, const Arguments&... arguments) {
  if constexpr ((has_duals<typename Arguments::Value> || ...)) {
    return call_at_points<G>(function,
                             promoted_argument<Joined<ScalarOf<typename Arguments::Value>...>>(arguments)...);
  } else {
    return call_at_points<G>(function, arguments...);
  }
}

/// A real number, with or without derivatives, in the precision `T`.
template <class T>
struct ToPrecision {
  static constexpr int cost = 0;
  template <Number From>
  FUSE_HD auto operator()(From value) const {
    return static_cast<std::conditional_t<std::is_integral_v<From>, From, T>>(value);
  }
  template <class From, int First, int Last, Anchor Origin>
  FUSE_HD auto operator()(const Dual<From, First, Last, Origin>& value) const {
    Dual<T, First, Last, Origin> result;
    unrolled<Last - First + 2>(
        [&](int index) FUSE_DETAIL_FORCE_INLINE { result[index] = static_cast<T>(value[index]); });
    return result;
  }
};

/// An argument in double, if it is a real number.
template <class G, class X>
auto wide_argument(const X& x) {
  using V = typename decltype(lift<G>(x))::Value;
  if constexpr (std::is_floating_point_v<V>) {
    return widened<G>(x);
  } else if constexpr (is_dual<V>) {
    return apply_at_points<ToPrecision<double>>(lift<G>(x));
  } else {
    return lift<G>(x);
  }
}

/// Whether a function takes these arguments in double, and gives a scalar that has not been rounded to float.
template <class Function, class... Arguments>
concept WorksInDouble = CallableWith<Function, typename Arguments::Value...> &&
                        RealScalar<ResultOf<Function, typename Arguments::Value...>> &&
                        !std::is_same_v<RealOf<ResultOf<Function, typename Arguments::Value...>>, float>;

/// Calls a function of a precise time on the `wide` arguments if it can take them, and otherwise
/// `in_float()`.
template <class G, class Function, class InFloat, class... Wide>
auto call_precisely(const Function& function, const InFloat& in_float, const Wide&... wide) {
  const auto call = [&]<class... Same>(const Same&... same) {
    if constexpr (WorksInDouble<Function, Same...>) {
      return apply_at_points<ToPrecision<float>>(
          apply_at_points<CallFunction>(constant<G>(function), same...));
    } else {
      return in_float(function);
    }
  };
  if constexpr ((is_dual<typename Wide::Value> || ...)) {
    return call(promoted_argument<Joined<ScalarOf<typename Wide::Value>...>>(wide)...);
  } else {
    return call(wide...);
  }
}

/// A scalar or a parameter struct.
template <class X>
concept ScalarArgument = !Expression<X> || RealScalar<typename X::Value>;

template <class Function>
struct PointFunction {
  Function function;

  template <class... Arguments>
    requires AnyExpression<Arguments...>
  [[nodiscard]] auto operator()(const Arguments&... arguments) const {
    using G = GridOf<Arguments...>;
    if constexpr ((grows<Arguments> || ...) && (ScalarArgument<Arguments> && ...)) {
      const auto in_float = [&](const auto& same) {
        return call_in_one_type<G>(same, lift<G>(arguments)...);
      };
      return call_precisely<G>(function, in_float, wide_argument<G>(arguments)...);
    } else {
      return call_in_one_type<G>(function, lift<G>(arguments)...);
    }
  }
};

}  // namespace detail

/// Turns a function object with a `FUSE_HD operator()` into a function of expressions. Numbers and parameter
/// structs among the arguments are captured by value. It may return a scalar, a vector or a record.
template <class Function>
  requires std::is_class_v<Function>
[[nodiscard]] constexpr detail::PointFunction<Function> pointwise(const Function& function) {
  return {function};
}

}  // namespace fuse
