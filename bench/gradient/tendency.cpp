// The gradient of the atmosphere's imbalance by its state.
#include "atmosphere/imbalance.hpp"
#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"
#include "cases.hpp"

namespace bench {
namespace {

GradientJobs tendency_jobs(const fuse::Device& device) {
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>({.elements = 30, .levels = 63}, device);
  const auto Y = atmosphere::restless_atmosphere(grid, air), Yt = fuse::make_like(Y);
  GradientJobs jobs =
      gradient_jobs(fuse::into(Yt) = atmosphere::implicit_tendency(Y, air), atmosphere::imbalance(Yt), Y);
  // The tendency leaves its state as it is.
  jobs.forward.reset = jobs.gradient.reset = {};
  return jobs;
}

const Workload listed([](const Target& target) { add_gradient_cases(target, "tendency", tendency_jobs); });

}  // namespace
}  // namespace bench
