// The gradient through one implicit step of Richards' equation, by the moisture and three parameters.
#include <cmath>

#include "cases.hpp"
#include "soil/richards.hpp"

namespace bench {
namespace {

GradientJobs soil_jobs(const fuse::Device& device) {
  using namespace fuse;
  constexpr int columns = 86'400;
  const Grid<double> grid(Columns(columns), uniform_levels(50, -1, 0), device);
  const auto theta = make_field(grid, centers, "theta").fill([](const Position& at) {
    return 0.25 + 0.1 * std::exp(5 * at.z);
  });
  // The heaviest rain is 100 mm a day.
  const auto rain = make_field(grid, surface, "rain").fill([](const Position& at) {
    return 0.1 / 86'400 * static_cast<double>(at.column + 1) / columns;
  });
  const soil::Soil loam;
  const auto alpha = make_parameter(grid, loam.alpha), n = make_parameter(grid, loam.n),
             K_s = make_parameter(grid, loam.K_s);
  const auto uncertain = make_record<soil::Soil>(loam.theta_r, loam.theta_s, alpha, n, K_s, loam.storage);
  const auto step = soil::richards_step(theta, make_field(grid, surface, "drained"), uncertain, rain, 1800);
  return gradient_jobs(step, square(theta - 0.3), theta, alpha, n, K_s);
}

const Workload listed([](const Target& target) { add_gradient_cases(target, "soil", soil_jobs); });

}  // namespace
}  // namespace bench
