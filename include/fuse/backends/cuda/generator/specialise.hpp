// Gives the kernels of a plan code of their own, in place of the interpreter.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <fuse/backends/cuda/generator/default_engine.hpp>
#include <fuse/backends/cuda/interpreter/plan_writer.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/kernel/generated/team_shape.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// The code is made for the kernel `form`, and runs on the arrays and columns of `actual`. The two differ for
/// a border, which must run the very code that the other nodes do if its results are to have the same bits.
struct KernelOnArrays {
  const Kernel* form;
  const Kernel* actual;
};

/// A process keeps each of these to its end, also if it failed. So a call never changes its engine.
struct BuiltKernel {
  /// This is null if the kernel is interpreted, and `failure` then says why.
  const void* function = nullptr;
  std::string failure;
  std::string name;
  std::string source;
  TeamShape team;
  int spill_bytes = 0;
};

struct SpecialisedKernel {
  /// This is null if fuse did not try to specialise the kernel, and `why_not_tried` then says why.
  const BuiltKernel* built = nullptr;
  const char* why_not_tried = "the options ask for it";
  PackedPlan arguments;

  [[nodiscard]] bool runs() const { return built != nullptr && built->function != nullptr; }
};

/// Has an entry for each of the `kernels`. Throws if the options forbid interpreting one that must be.
FUSE_DETAIL_SETUP std::vector<SpecialisedKernel> choose_engines(const Plan& plan, const StageTable& table,
                                                                std::span<const KernelOnArrays> kernels) {
  std::vector<SpecialisedKernel> engines(kernels.size());
  if (plan.engine == Engine::interpreted) return engines;
  std::vector<KernelOnArrays> chosen;
  for (int index = 0; index < length(kernels); ++index) {
    engines[index].why_not_tried =
        plan.engine == Engine::automatic ? why_not_worth_specialising(plan, *kernels[index].form) : nullptr;
    if (engines[index].why_not_tried == nullptr) chosen.push_back(kernels[index]);
  }
  if (chosen.empty()) return engines;
  std::vector<SpecialisedKernel> specialised = table.gpu.specialise(plan, table, chosen);
  for (int index = length(engines); index-- > 0;) {
    if (engines[index].why_not_tried == nullptr) engines[index] = take_last(specialised);
  }
  return engines;
}

FUSE_DETAIL_SETUP std::vector<SpecialisedKernel> choose_engines(const Plan& plan, const StageTable& table) {
  std::vector<KernelOnArrays> kernels;
  kernels.reserve(plan.kernels.size());
  for (const Kernel& kernel : plan.kernels) kernels.push_back({&kernel, &kernel});
  return choose_engines(plan, table, kernels);
}

}  // namespace fuse::detail

#if defined(FUSE_DETAIL_INCLUDE_DEFINITIONS) && defined(FUSE_DETAIL_REACHES_GPU)
#include <fuse/backends/cuda/generator/specialise.ipp>
#endif
