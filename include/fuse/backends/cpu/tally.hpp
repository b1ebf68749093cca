// Reduces one value for each column to a single one, on the CPU.
#pragma once

#include <cstdint>

#include <fuse/values/tally.hpp>

namespace fuse::detail {

template <class Real>
Tally tally_on_cpu(const TallyJob<Real>& job, std::int64_t columns) {
  Tally tally{};
  for (std::int64_t column = 0; column < columns; ++column) {
    const NumberParts number = job.number(column);
    if (job.adds()) {
      Tally::spread(number, [&](int counter, Tally::Amount amount) { tally.counters[counter] += amount; });
    } else if (number.key > tally.highest_key) {
      tally.highest_key = number.key;
    }
  }
  return tally;
}

}  // namespace fuse::detail
