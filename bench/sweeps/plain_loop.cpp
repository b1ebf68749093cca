// Host only
// Computes the sampled columns of `sweep` and `two_sides`, by other methods than the timed code uses.
#include "plain_loop.hpp"

#include <cmath>
#include <cstddef>

#include "../tridiagonal/plain_loop.hpp"
#include "hand_written.hpp"

namespace bench::sweeps {
namespace {

std::vector<std::vector<double>> sample_inputs(const Scene& scene) {
  std::vector<std::vector<double>> samples;
  samples.reserve(scene.inputs.size());
  for (const auto& input : scene.inputs) samples.push_back(read_sample(*scene.grid, *input, levels));
  return samples;
}

}  // namespace

// The matrix is a diagonal one minus the product of a column u and the row q, so the formula of Sherman and
// Morrison solves it.
std::vector<Expected> expected_sweep(const Scene& scene) {
  const auto in = sample_inputs(scene);
  std::vector<Expected> out(species, {in[0]});
  for (std::size_t at = in[0].size(); at-- > 0;) {
    const double rate = std::exp((in[0][at] - 273) * 0.05);
    double scaled_b[species], scaled_u[species], q_b = 0, q_u = 0;
    for (int j = 0; j < species; ++j) {
      const double q = in[1 + j][at], u = 0.01 * (j + 1) * rate, diagonal = 1 + 0.1 * (j + 1) + rate + u * q;
      const double above = at % levels == levels - 1 ? 0 : out[j].values[at + 1];
      scaled_b[j] = (q + 0.1 * (j + 1) * above) / diagonal;
      scaled_u[j] = u / diagonal;
      q_b += q * scaled_b[j];
      q_u += q * scaled_u[j];
    }
    for (int j = 0; j < species; ++j) out[j].values[at] = scaled_b[j] + scaled_u[j] * q_b / (1 - q_u);
  }
  return out;
}

std::vector<Expected> expected_two_sides(const Scene& scene) {
  const auto in = sample_inputs(scene);
  std::vector<double> beside = in[0], diagonal = in[0];
  for (double& value : beside) value = -value;
  for (double& value : diagonal) value = 1 + 2 * value;
  std::vector<Expected> out{{in[1]}, {in[2]}};
  for (Expected& side : out) {
    for (std::size_t first = 0; first < beside.size(); first += levels)
      solve_tridiagonal(levels, &beside[first], &diagonal[first], &beside[first], &side.values[first]);
  }
  return out;
}

}  // namespace bench::sweeps
