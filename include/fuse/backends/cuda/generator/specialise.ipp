// The definitions of specialise.hpp.
#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/compiler/compile.hpp>
#include <fuse/backends/cuda/generator/outliner.hpp>
#include <fuse/backends/cuda/generator/source.hpp>
#include <fuse/backends/cuda/generator/specialise.hpp>
#include <fuse/backends/cuda/launcher.hpp>
#include <fuse/core/held_exceptions.hpp>

namespace fuse::detail::generator {

struct KnownKernel {
  int architecture;
  Outline outline;
  BuiltKernel built;
};

/// Returns why no source can be compiled for the outline, or nothing.
FUSE_DETAIL_SETUP std::string obstacle_to(const Outline& outline, const GpuLauncher& launcher) {
  if (std::string why = launcher.why_no_loader(); !why.empty()) return why;
  if (std::string why = why_no_compiler(); !why.empty()) return why;
  if (length(outline.steps) > most_generated_steps)
    return text({"it has more than ", most_generated_steps, " steps, which would take too long to compile"});
  if (outline.team.threads() > max_group_threads) return "its groups have too many columns";
  IndexMap seen;
  for (const OutlineStep& step : outline.steps) {
    if (step.stage == nullptr || !seen.insert(step.stage)) continue;
    if (const std::string type = unknown_type(type_name(*step.stage), step.stage->type->name());
        !type.empty())
      return text({"NVRTC does not know the type ", type, ": ", why_unknown(type)});
  }
  return {};
}

/// Compiles and loads those that have no `failure`.
FUSE_DETAIL_SETUP void build_kernels(std::deque<KnownKernel>& kernels, const GpuLauncher& launcher,
                                     const Runtime& gpu) {
  std::vector<KernelSource> sources;
  std::vector<BuiltKernel*> builds;
  for (auto& [architecture, outline, built] : kernels) {
    built.failure = obstacle_to(outline, launcher);
    if (!built.failure.empty()) continue;
    GeneratedKernel generated = generate(outline);
    built.name = generated.source.name;
    built.source = generated.source.text;
    built.team = generated.team;
    sources.push_back(std::move(generated.source));
    builds.push_back(&built);
  }
  if (sources.empty()) return;
  const std::vector<CompiledKernel> compiled = compile_kernels(sources, kernels[0].architecture);
  for (int index = 0; index < length(builds); ++index) {
    BuiltKernel& built = *builds[index];
    built.failure = compiled[index].failure;
    built.spill_bytes = compiled[index].spill_bytes;
    if (!built.failure.empty()) continue;
    // The driver may be too old for NVRTC's code. It loads a kernel only when that is first asked about.
    try {
      const void* function = launcher.load(gpu, {built.name, built.source, compiled[index].cubin});
      static_cast<void>(launcher.limits_of(gpu, function));
      built.function = function;
    } catch (const Error& error) {
      built.failure = text({"the driver cannot load it (", error.what(), ")"});
    }
  }
}

}  // namespace fuse::detail::generator

namespace fuse::detail {

FUSE_DETAIL_ONCE std::vector<SpecialisedKernel> specialise_kernels(const Plan& plan, const StageTable& table,
                                                                   std::span<const KernelOnArrays> kernels) {
  using generator::KnownKernel;
  // These are never destroyed, since a static destructor may still make a call.
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::deque<KnownKernel>;
  const HeldExceptions held;
  const Runtime& gpu = *plan.grid->runtime();
  const GpuLauncher& launcher = *table.gpu.launcher_for(gpu);
  const int architecture = launcher.architecture_of(gpu);
  std::vector<SpecialisedKernel> specialised(kernels.size());
  std::vector<int> numbers;
  std::deque<KnownKernel> fresh;
  const std::scoped_lock lock(mutex);
  for (int index = 0; index < length(kernels); ++index) {
    generator::Outliner outliner(plan, table, kernels[index]);
    specialised[index].arguments = std::move(outliner.arguments);
    const auto place_in = [&](const std::deque<KnownKernel>& list) {
      return static_cast<int>(std::ranges::find_if(list,
                                                   [&](const KnownKernel& kernel) {
                                                     return kernel.architecture == architecture &&
                                                            kernel.outline == outliner.outline;
                                                   }) -
                              list.begin());
    };
    numbers.push_back(place_in(known));
    if (numbers.back() < length(known)) continue;
    numbers.back() += place_in(fresh);
    if (numbers.back() == length(known) + length(fresh))
      fresh.push_back({architecture, std::move(outliner.outline), {}});
  }
  build_kernels(fresh, launcher, gpu);
  std::ranges::move(fresh, std::back_inserter(known));
  for (int index = 0; index < length(kernels); ++index) {
    const BuiltKernel& built = known[numbers[index]].built;
    if (built.function == nullptr && plan.engine == Engine::specialised_only)
      refuse({"the options forbid interpreting, but a kernel of this call cannot be specialised: ",
              built.failure});
    specialised[index].built = &built;
  }
  return specialised;
}

}  // namespace fuse::detail
