// The user's own point functions.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>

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

template <class Function>
struct PointFunction {
  Function function;

  template <class... Arguments>
    requires AnyExpression<Arguments...>
  [[nodiscard]] auto operator()(const Arguments&... arguments) const {
    using G = GridOf<Arguments...>;
    return call_in_one_type<G>(function, lift<G>(arguments)...);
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
