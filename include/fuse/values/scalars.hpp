// How a value is taken apart into scalars, each of which is stored in an array of its own.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <fuse/core/macros.hpp>
#include <fuse/values/members.hpp>
#include <fuse/values/vector.hpp>

namespace fuse::detail {

enum class ScalarType : std::uint8_t { float32, float64, int32 };

FUSE_HD constexpr int size_of(ScalarType type) { return type == ScalarType::float64 ? 8 : 4; }

template <class T>
concept Scalar = std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, int> ||
                 std::is_same_v<T, bool>;

/// The type in which a scalar is stored. A bool takes four bytes, so that a CPU's vector of conditions lines
/// up with a vector of numbers.
template <Scalar T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, int, T>;

template <Scalar T>
inline constexpr ScalarType scalar_type = std::is_same_v<T, double>  ? ScalarType::float64
                                          : std::is_same_v<T, float> ? ScalarType::float32
                                                                     : ScalarType::int32;

template <class... Members>
struct MemberTypes {};

struct ListMemberTypes {
  template <class... Members>
  FUSE_HD constexpr MemberTypes<Members...> operator()(Members&... /*members*/) const {
    return {};
  }
};

template <class Record>
using MemberTypesOf = decltype(with_members(std::declval<Record&>(), ListMemberTypes{}));

template <class Value>
constexpr int count_scalars();

template <class... Members>
constexpr int count_member_scalars(MemberTypes<Members...> /*types*/) {
  return ((count_scalars<Members>() > 0) && ...) ? (count_scalars<Members>() + ...) : 0;
}

template <class Value>
constexpr int count_scalars() {
  if constexpr (Scalar<Value>) {
    return 1;
  } else if constexpr (array_length<Value> > 0) {
    return array_length<Value> * count_scalars<ElementOf<Value>>();
  } else if constexpr (ArrayValue<Value>) {
    return Value::size * count_scalars<typename Value::Part>();
  } else if constexpr (PlainStruct<Value> && std::is_trivially_destructible_v<Value>) {
    return count_member_scalars(MemberTypesOf<Value>{});
  } else {
    return 0;
  }
}

/// The number of scalars in a value, which is zero for a type that cannot be stored.
template <class Value>
inline constexpr int scalar_count = count_scalars<Value>();

/// A float, double, int or bool, a vector, or a record, which is a plain struct of these and of arrays of
/// them.
template <class Value>
concept Storable = scalar_count<Value> > 0 && array_length<Value> == 0;

template <class Visit>
struct VisitScalars;

template <class Value, class Visit, int... Index>
FUSE_HD constexpr void visit_parts(Value& value, const Visit& visit,
                                   std::integer_sequence<int, Index...> /*parts*/) {
  visit(value[Index]...);
}

/// Calls `visit(scalar, index)` for each scalar of `value`, numbering them from `first`.
FUSE_DETAIL_ANY_CALLABLE
template <class Value, class Visit>
FUSE_HD constexpr void for_each_scalar(Value& value, const Visit& visit, int first = 0) {
  using Plain = std::remove_const_t<Value>;
  if constexpr (Scalar<Plain>) {
    visit(value, first);
  } else if constexpr (array_length<Plain> > 0) {
    visit_parts(value, VisitScalars<Visit>{visit, first},
                std::make_integer_sequence<int, array_length<Plain>>{});
  } else if constexpr (ArrayValue<Plain>) {
    visit_parts(value, VisitScalars<Visit>{visit, first}, std::make_integer_sequence<int, Plain::size>{});
  } else {
    with_members(value, VisitScalars<Visit>{visit, first});
  }
}

template <class Visit>
struct VisitScalars {
  const Visit& visit;
  int first;

  template <class... Members>
  FUSE_HD constexpr void operator()(Members&... members) const {
    int next = first;
    ((for_each_scalar(members, visit, next), next += scalar_count<std::remove_const_t<Members>>), ...);
  }
};

/// The index of a member's first scalar among those of its record.
template <class Record, class Member>
int first_scalar_of(Member Record::* member) {
  const Record record{};
  const void* start = &(record.*member);
  int found = 0;
  for_each_scalar(record, [&](const auto& scalar, int index) {
    if (static_cast<const void*>(&scalar) == start) found = index;
  });
  return found;
}

/// The stand-in for a value that does not exist. It has NaN in each real scalar, and zero in the others.
template <class Value>
FUSE_HD Value missing_value() {
  Value value{};
  if constexpr (Storable<Value>) {
    for_each_scalar(value, [](auto& scalar, int /*index*/) {
      using T = std::remove_reference_t<decltype(scalar)>;
      if constexpr (std::is_floating_point_v<T>) scalar = T(NAN);
    });
  }
  return value;
}

}  // namespace fuse::detail
