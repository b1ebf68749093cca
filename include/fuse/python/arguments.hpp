// Declares the arguments of a scheme that Python calls.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

#include <fuse/kernel/location.hpp>

namespace fuse {
namespace detail::binding {

/// What a call does with an argument. A `scratch` array is a result that Python does not get.
enum class Role : std::uint8_t { input, updated, value, result, scratch };

constexpr bool is_given(Role role) { return role != Role::result && role != Role::scratch; }
constexpr bool is_given_array(Role role) { return role == Role::input || role == Role::updated; }

/// `T` is the location of an array, or the type of a value.
template <Role R, class T>
struct Declared {
  using Type = T;
  static constexpr Role role = R;
  std::string name;
};

template <class T>
inline constexpr bool is_declared = false;
template <Role R, class T>
inline constexpr bool is_declared<Declared<R, T>> = true;

/// What `input`, `updated`, `result` or `value` returns.
template <class T>
concept Declaration = is_declared<T>;

/// A declaration without its type, for the code that all schemes share. A value has the place `anywhere`.
struct Argument {
  std::string name;
  Role role;
  Place place;
};

template <Declaration D>
constexpr Place place_of() {
  if constexpr (D::role == Role::value) {
    return Place::anywhere;
  } else {
    return D::Type::place;
  }
}

}  // namespace detail::binding

namespace python {

/// An array that the scheme only reads.
template <Location L>
[[nodiscard]] auto input(std::string name, L /*location*/) {
  return detail::binding::Declared<detail::binding::Role::input, L>{std::move(name)};
}

/// An array that the scheme changes in place.
template <Location L>
[[nodiscard]] auto updated(std::string name, L /*location*/) {
  return detail::binding::Declared<detail::binding::Role::updated, L>{std::move(name)};
}

/// A new array of zeros, which the scheme writes and the Python function returns.
template <Location L>
[[nodiscard]] auto result(std::string name, L /*location*/) {
  return detail::binding::Declared<detail::binding::Role::result, L>{std::move(name)};
}

/// A number, or anything else that nanobind can convert to a `T`.
template <std::default_initializable T = double>
[[nodiscard]] auto value(std::string name) {
  return detail::binding::Declared<detail::binding::Role::value, T>{std::move(name)};
}

}  // namespace python
}  // namespace fuse
