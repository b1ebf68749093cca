// The Adam optimiser of Kingma and Ba, for the entries of a table.
#pragma once

#include <cmath>
#include <cstddef>
#include <fuse/fuse.hpp>
#include <random>
#include <vector>

namespace learning {

template <int Rank>
class Trained {
 public:
  /// The entries start at random, between -1 and 1.
  Trained(const fuse::Grid<double>& grid, const int (&extents)[Rank], std::mt19937& random)
      : values_(random_values(extents, random)),
        mean_(values_.size()),
        mean_square_(values_.size()),
        table_(fuse::make_table(grid, extents, values_)) {}

  [[nodiscard]] const fuse::Table<double, Rank>& table() const { return table_; }

  void descend(const std::vector<double>& gradient, double rate) {
    constexpr double memory = 0.9, square_memory = 0.99;
    ++steps_;
    for (std::size_t index = 0; index < values_.size(); ++index) {
      mean_[index] = std::lerp(gradient[index], mean_[index], memory);
      mean_square_[index] = std::lerp(gradient[index] * gradient[index], mean_square_[index], square_memory);
      const double size = std::sqrt(mean_square_[index] / (1 - std::pow(square_memory, steps_)));
      if (size > 0) values_[index] -= rate * mean_[index] / (1 - std::pow(memory, steps_)) / size;
    }
    table_.from_host(values_);
  }

 private:
  static std::vector<double> random_values(const int (&extents)[Rank], std::mt19937& random) {
    std::size_t count = 1;
    for (const int extent : extents) count *= extent;
    std::vector<double> values(count);
    for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
    return values;
  }

  std::vector<double> values_, mean_, mean_square_;
  fuse::Table<double, Rank> table_;
  int steps_ = 0;
};

}  // namespace learning
