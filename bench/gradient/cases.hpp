// The cases of `gradient`: a scheme's prepared call, and the value and gradient of a loss after it.
#pragma once

#include <functional>
#include <fuse/gradient.hpp>
#include <memory>
#include <string>
#include <tuple>

#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "differences.hpp"

namespace bench {

struct GradientJobs {
  Job forward;
  Job gradient;
};

template <fuse::State State>
Fields fields_of(const State& state) {
  Fields fields;
  static_cast<void>(fuse::map_state(state, [&](const auto& field) {
    fields.push_back(Access::inside(field));
    return field;
  }));
  return fields;
}

/// The loss is the sum of the `terms` after the `work`. The gradient is by the `state` and the `parameters`.
template <fuse::Statement Work, fuse::Expression Terms, fuse::State State, fuse::State... Parameters>
GradientJobs gradient_jobs(const Work& work, const Terms& terms, const State& state,
                           const Parameters&... parameters) {
  using namespace fuse;
  const auto by_column = make_field(terms.grid(), surface, "loss or slope of each column");
  const Prepared forward = prepare(work), add_up = prepare(into(by_column) = column_sum(terms));
  const Differences differences = take_differences(fields_of(state), [&] {
    forward.run();
    add_up.run();
    return by_column.to_host();
  });
  const State start = make_like(state);
  materialize(start, state);
  const auto reset = [call = prepare(into(state) = start)] { call.run(); };

  const auto prepared = prepare_gradient(work, sum(terms), state, parameters...);
  // Each run returns the same fields.
  const Fields gradient = fields_of(std::get<1>(prepared.run()));
  const auto grid = Access::inside(terms.grid());
  return {{.grid = grid,
           .outputs = arrays_of(by_column),
           .expected = {differences.loss},
           .run = [=] { forward.run(); },
           .reset = reset,
           .collect = [=] { add_up.run(); }},
          {.grid = grid,
           .outputs = arrays_of(by_column),
           .expected = {differences.slope},
           .run = [=] { static_cast<void>(prepared.run()); },
           .reset = reset,
           .collect = [=] { by_column.from_host(slopes_from(fields_of(state), gradient)); }}};
}

/// Adds the variants `scheme` and `scheme_forward`.
inline void add_gradient_cases(const Target& target, const std::string& scheme,
                               const std::function<GradientJobs(const fuse::Device&)>& make_jobs) {
  // The scene owns the jobs, so that their fields are freed with it.
  const auto jobs = std::make_shared<std::weak_ptr<const GradientJobs>>();
  const auto make_scene = [=](const fuse::Device& device) {
    const auto made = std::make_shared<const GradientJobs>(make_jobs(device));
    *jobs = made;
    Scene scene;
    scene.materialize = [made] { made->forward.run(); };
    return scene;
  };
  add_cases("gradient", target, "f64", make_scene,
            {{scheme + "_forward", [=](const Scene&) { return jobs->lock()->forward; }},
             {scheme, [=](const Scene&) { return jobs->lock()->gradient; }}});
}

}  // namespace bench
