// The gradient through one step of the single-column model's physics, by the air.
#include "single_column/physics.hpp"

#include "cases.hpp"
#include "single_column/start.hpp"

namespace bench {
namespace {

GradientJobs physics_jobs(const fuse::Device& device) {
  using fuse::square;
  const auto model = single_column::start_perturbed<double>(86'400, 63, device);
  const auto& [T, u, v, e, qv, ql, qi, qr, qs] = model.air;
  const auto terms =
      square(T - 270) + square(u) + square(v) + 100 * e + 1e5 * (qv + 2 * ql + 3 * qi + 4 * qr + 5 * qs);
  return gradient_jobs(single_column::physics(model, 60), terms, model.air);
}

const Workload listed([](const Target& target) { add_gradient_cases(target, "physics", physics_jobs); });

}  // namespace
}  // namespace bench
