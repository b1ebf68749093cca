// The user's own point functions.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/expr/precise.hpp>
#include <fuse/kernel/points/user_function.hpp>

namespace fuse {
namespace detail {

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
        "a template over their type");
    return constant<G>(typename G::Real{});
  }
}

/// Converts an argument to the dual number `D`. A struct of parameters stays as it is.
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

/// Converts a real argument to double. With `Records`, it also converts one that is made of real numbers.
template <class G, bool Records, class X>
auto wide_argument(const X& x) {
  using V = typename decltype(lift<G>(x))::Value;
  if constexpr (std::is_floating_point_v<V>) {
    return widened<G>(x);
  } else if constexpr (is_dual<V> || (Records && RealScalar<ScalarOf<V>>)) {
    return apply_at_points<ToPrecision<double>>(lift<G>(x));
  } else {
    return lift<G>(x);
  }
}

/// A result that `ToPrecision` can bring back to float.
template <class V>
concept HasPrecision = Number<V> || std::is_same_v<V, bool> || RealScalar<ScalarOf<V>>;

/// Calls a function that has a precise time among its arguments. It passes the `wide` arguments if the
/// function can take them, and otherwise leaves the call to `other`.
template <class G, class Function, class Other, class... Wide>
auto call_precisely(const Function& function, const Other& other, const Wide&... wide) {
  const auto call = [&]<class... Same>(const Same&... same) {
    if constexpr (!CallableWith<Function, typename Same::Value...>) {
      return other(function);
    } else if constexpr (HasPrecision<ResultOf<Function, typename Same::Value...>>) {
      return apply_at_points<ToPrecision<float>>(
          apply_at_points<CallFunction>(constant<G>(function), same...));
    } else {
      return other(function);
    }
  };
  if constexpr ((has_duals<typename Wide::Value> || ...)) {
    return call(promoted_argument<Joined<ScalarOf<typename Wide::Value>...>>(wide)...);
  } else {
    return call(wide...);
  }
}

/// A probe for overload resolution, which converts to a double but not to a float.
struct OnlyDouble {
  template <class T>
    requires std::is_same_v<const T, const double>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

/// Whether a function that is not a template declares a float parameter for the time.
template <class Function, class G, class... Arguments>
concept DeclaresFloatTime =
    requires { &Function::operator(); } &&
    !CallableWith<Function,
                  std::conditional_t<grows<Arguments>, OnlyDouble,
                                     typename decltype(lift<G>(std::declval<const Arguments&>()))::Value>...>;

template <class Function>
struct PointFunction {
  Function function;

  template <class... Arguments>
    requires AnyExpression<Arguments...>
  [[nodiscard]] auto operator()(const Arguments&... arguments) const {
    using G = GridOf<Arguments...>;
    if constexpr ((grows<Arguments> || ...)) {
      const auto in_float = [&](const auto& same) {
        ++times_rounded();
        return call_in_one_type<G>(same, lift<G>(arguments)...);
      };
      if constexpr (DeclaresFloatTime<Function, G, Arguments...>) {
        return in_float(function);
      } else {
        const auto all_in_double = [&](const auto& same) {
          return call_precisely<G>(same, in_float, wide_argument<G, true>(arguments)...);
        };
        return call_precisely<G>(function, all_in_double, wide_argument<G, false>(arguments)...);
      }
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
