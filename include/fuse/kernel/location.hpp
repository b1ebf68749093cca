// Where in a column a value lives.
//
//   face n      -----------
//   centre n-1       o
//      ...
//   face 1      -----------
//   centre 0         o
//   face 0      -----------   face k lies below centre k
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace fuse {
namespace detail {

/// Where a value lies. A plain number is `anywhere`. An expression lies at the latest place in this list that
/// any of its operands has.
enum class Place : std::uint8_t { anywhere, surface, centers, faces };

enum class Side : std::uint8_t { bottom, top };

}  // namespace detail

struct Centers {
  static constexpr detail::Place place = detail::Place::centers;
};
struct Faces {
  static constexpr detail::Place place = detail::Place::faces;
};
/// One value for each column.
struct Surface {
  static constexpr detail::Place place = detail::Place::surface;
};

inline constexpr Centers centers;
inline constexpr Faces faces;
inline constexpr Surface surface;

template <class T>
concept LevelLocation = std::same_as<T, Centers> || std::same_as<T, Faces>;
template <class T>
concept Location = LevelLocation<T> || std::same_as<T, Surface>;

namespace detail {

template <Place P>
using LocationAt =
    std::conditional_t<P == Place::centers, Centers, std::conditional_t<P == Place::faces, Faces, Surface>>;

template <Place P>
inline constexpr bool has_levels = P == Place::centers || P == Place::faces;

}  // namespace detail
}  // namespace fuse
