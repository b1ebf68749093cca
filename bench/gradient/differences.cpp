// Host only
#include "differences.hpp"

#include <cmath>
#include <cstdint>
#include <deque>
#include <stdexcept>

#include "support/scaled_error.hpp"

namespace bench {
namespace {

using fuse::detail::HostField;

constexpr double step = 1e-7;
/// Rounding leaves about 1e-16 / step of the loss in a difference, and a solve some digits more.
constexpr double tolerance = 1e-5;

/// Calls `visit(scalar, column, level, share)` for each value, with its share in the direction.
template <class Visit>
void for_each_value(const fuse::detail::FieldData& field, const Visit& visit) {
  for (int scalar = 0; const auto& array : field.arrays) {
    for (int k = 0; k < array->rows; ++k) {
      const double share = std::cos(1.7 * k + scalar);
      for (std::int64_t column = 0; column < array->columns; ++column) visit(scalar, column, k, share);
    }
    ++scalar;
  }
}

std::deque<HostField> download(const Fields& fields) {
  std::deque<HostField> copies;
  for (const auto& field : fields) copies.emplace_back(*field).download();
  return copies;
}

}  // namespace

Differences take_differences(const Fields& inputs, const std::function<std::vector<double>()>& losses) {
  std::deque<HostField> start = download(inputs);
  const auto move_by = [&](double distance) {
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      HostField moved(*inputs[index]);
      for_each_value(*inputs[index], [&](int scalar, std::int64_t column, int k, double share) {
        moved[scalar].set(column, k, start[index][scalar].get(column, k) * (1 + distance * share));
      });
      moved.upload();
    }
  };
  const auto losses_at = [&](double distance) {
    move_by(distance);
    return losses();
  };
  const auto slopes_over = [&](double distance) {
    const std::vector<double> below = losses_at(-distance);
    std::vector<double> slopes = losses_at(distance);
    for (std::size_t column = 0; column < slopes.size(); ++column)
      slopes[column] = (slopes[column] - below[column]) / (2 * distance);
    return slopes;
  };
  const std::vector<double> slopes = slopes_over(step), coarser = slopes_over(3 * step),
                            middle = losses_at(0);
  move_by(0);

  const double scale = fuse::testing::max_magnitude(slopes);
  Differences found{{}, {.values = {}, .scale = scale, .tolerance = tolerance}};
  const std::vector<std::int64_t> sample = sample_columns(static_cast<std::int64_t>(middle.size()));
  for (const std::int64_t column : sample) {
    // A difference says nothing about a column whose loss has a kink within the step.
    if (std::fabs(slopes[column] - coarser[column]) > tolerance * scale / 3) continue;
    found.loss.columns.push_back(column);
    found.loss.values.push_back(middle[column]);
    found.slope.values.push_back(slopes[column]);
  }
  if (found.loss.columns.size() < sample.size() * 9 / 10)
    throw std::runtime_error("too few columns have a loss that is smooth enough to check its gradient");
  found.slope.columns = found.loss.columns;
  return found;
}

std::vector<double> slopes_from(const Fields& inputs, const Fields& gradient) {
  std::deque<HostField> values = download(inputs), slopes = download(gradient);
  std::vector<double> sums(inputs[0]->front().columns);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    for_each_value(*inputs[index], [&](int scalar, std::int64_t column, int k, double share) {
      sums[column] += share * values[index][scalar].get(column, k) * slopes[index][scalar].get(column, k);
    });
  }
  return sums;
}

}  // namespace bench
