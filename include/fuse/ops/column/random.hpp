// The number of each column in the whole grid, and random numbers that depend on it.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include <fuse/expr/apply.hpp>
#include <fuse/kernel/points/random.hpp>
#include <fuse/ops/column/search.hpp>

namespace fuse {

/// Makes a surface field of ints that holds each column's number among the columns of all ranks.
template <AnyGrid G>
[[nodiscard]] Field<G, Surface, int> make_column_index(const G& grid) try {
  std::vector<int> numbers(grid.columns().count());
  for (std::int64_t column = 0; column < grid.columns().count(); ++column)
    numbers[column] = static_cast<int>(grid.columns().index_in_whole(column));
  return make_field<int>(grid, surface, "column index").from_host(numbers);
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Gives expressions of random numbers on a grid. Each number depends only on the seed, the column's number
/// in the whole grid, the point, the `draw` and the `stream`. The last two are ints or expressions of ints,
/// such as the number of the time step and of a plume.
template <AnyGrid G>
class RandomNumbers {
 public:
  RandomNumbers(const G& grid, std::uint64_t seed) : columns_(make_column_index(grid)), seed_{seed} {}

  /// Numbers that are uniform between 0 and 1, and are neither. The draw must be given.
  template <Location L, Operand Draw = double, Operand Stream = int>
  [[nodiscard]] auto uniform(L /*location*/, const Draw& draw = {}, const Stream& stream = 0) const {
    return numbers<false, L>(draw, stream);
  }

  /// Normal numbers with mean 0 and variance 1.
  template <Location L, Operand Draw = double, Operand Stream = int>
  [[nodiscard]] auto normal(L /*location*/, const Draw& draw = {}, const Stream& stream = 0) const {
    return numbers<true, L>(draw, stream);
  }

 private:
  template <bool Normal, class L, class Draw, class Stream>
  [[nodiscard]] auto numbers(const Draw& draw, const Stream& stream) const {
    static_assert(detail::is_whole<Draw> && detail::is_whole<Stream>,
                  "fuse: the draw and the stream of random numbers are ints; count the steps and write "
                  "normal(centers, step), or use to_int(x)");
    const auto level = [&] {
      if constexpr (L::place == detail::Place::surface) {
        return detail::constant<G>(0);
      } else {
        return level_index(columns_.grid(), L{});
      }
    }();
    return detail::placed<L::place, G>(
        detail::apply_at_points<detail::DrawRandom<typename G::Real, Normal, L::place>>(
            detail::constant<G>(seed_), detail::lift(columns_), level, detail::lift_among<G, int>(draw),
            detail::lift_among<G, int>(stream)));
  }

  Field<G, Surface, int> columns_;
  detail::RandomSeed seed_;
};

}  // namespace fuse
