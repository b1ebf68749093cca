// The cases of `planning`, which measure the host's time for calls of 100, 1,000 and 10,000 statements. Each
// should take about ten times as long as the one before.
#include <memory>
#include <string>
#include <vector>

#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "support/long_calls.hpp"

namespace bench {
namespace {

using fuse::testing::LongCalls;

Scene planning_scene(const fuse::Device& device, LongCalls::Kind kind, int count) {
  const auto calls = std::make_shared<LongCalls>(device, count);
  Scene scene = scene_of(calls->result().grid(), {}, arrays_of(calls->result()));
  scene.materialize = [=] {
    fuse::detail::forget_recent_calls();
    ((*calls).*kind.run)();
  };
  scene.expected = {{.values = std::vector<double>(calls->result().size(), ((*calls).*kind.run)())}};
  return scene;
}

Job planning_job(const Scene& scene) {
  return {.grid = scene.grid,
          .outputs = scene.outputs,
          .expected = scene.expected,
          .run = scene.materialize,
          .long_calls = true,
          .host_clock = true};
}

void add_planning_cases(const Target& target) {
  for (const LongCalls::Kind kind : LongCalls::kinds()) {
    for (const int count : {100, 1000, 10'000}) {
      add_cases("planning", target, "f64",
                [=](const fuse::Device& device) { return planning_scene(device, kind, count); },
                {{kind.name + ("_" + std::to_string(count)), planning_job}});
    }
  }
}

const Workload listed(add_planning_cases);

}  // namespace
}  // namespace bench
