// How the members of the ensemble are driven, and for how long.
#pragma once

#include <cstdint>

namespace qubit {

struct Sweep {
  double amplitude = 0.05;
  double lowest_frequency = 0.1;
  double highest_frequency = 1.9;
  double end = 100;

  /// The members' frequencies are evenly spaced, and the last member has the highest.
  [[nodiscard]] double frequency(std::int64_t member, std::int64_t members) const {
    if (members == 1) return lowest_frequency;
    return lowest_frequency + (highest_frequency - lowest_frequency) * static_cast<double>(member) /
                                  static_cast<double>(members - 1);
  }
};

}  // namespace qubit
