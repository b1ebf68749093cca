// Turns the set of stage types of a call into its table of code. Here the user's file compiles its kernels.
#pragma once

#include <cstdint>
#include <type_traits>
#include <typeinfo>

#include <fuse/backends/cpu/batch_frame.hpp>
#include <fuse/backends/cpu/frame.hpp>
#include <fuse/backends/cpu/stage_forms.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/core/type_set.hpp>
#include <fuse/expr/statements.hpp>
#include <fuse/kernel/features.hpp>

#ifdef FUSE_DETAIL_REACHES_GPU
#include <fuse/backends/cuda/generator/stage_facts.hpp>
#endif
#ifdef __CUDACC__
#include <fuse/backends/cuda/border_copies.cuh>
#include <fuse/backends/cuda/interpreter/strided_kernel.cuh>
#include <fuse/backends/cuda/interpreter/tile_kernel.cuh>
#include <fuse/backends/cuda/launcher.cuh>
#endif

namespace fuse::detail {

/// The stage types and the `Needs` that a member of a set stands for.
template <class Member>
struct Unpacked {
  using Type = TypeSet<Member>;
};
template <class... Members, class Residuals, class Steps>
struct Unpacked<Opaque<TypeSet<Members...>, Residuals, Steps>>
    : UnionOfMany<typename Unpacked<Members>::Type...> {};

template <class Member>
inline constexpr bool is_opaque = false;
template <class... Sets>
inline constexpr bool is_opaque<Opaque<Sets...>> = true;

/// Adding the members of a set to an empty one of these keeps the stages, and drops each `Needs`.
template <class... Stages>
struct StagesOnly {
  template <class Member>
  std::conditional_t<feature_bit<Member> == 0, StagesOnly<Stages..., Member>, StagesOnly> operator+(
      Member* member) const;
};

/// A call with horizontal operators never has columns across lanes, and is spared compiling that form.
template <class Stage, unsigned FeatureBits>
constexpr StageEntry stage_entry(const std::type_info& type) {
  StageEntry entry{&type,
                   &run_stage_on_cpu<Stage>,
                   nullptr,
                   Stage::work_slots,
                   Stage::batch_work_slots,
                   Stage::kept_slots};
  if constexpr (Stage::takes_batches && !Features{FeatureBits}.has(Feature::groups))
    entry.run_batch_on_cpu = &run_batch_on_cpu<Stage>;
  return entry;
}

inline namespace FUSE_DETAIL_COMPILER {

template <unsigned FeatureBits, class... Stages>
GpuCode gpu_code() {
  GpuCode code;
#ifdef FUSE_DETAIL_REACHES_GPU
  static constexpr const StageFacts* facts[] = {&facts_of<Stages>..., nullptr};
  code.facts = facts;
  code.specialise = &specialise_kernels;
#endif
#ifdef __CUDACC__
  code.on_chip_kernel = reinterpret_cast<const void*>(&tile_kernel<true, FeatureBits, Stages...>);
  code.launcher = &cuda_launcher;
  constexpr bool groups = Features{FeatureBits}.has(Feature::groups);
  if constexpr (groups) code.make_border_copies = &make_border_copies<std::uint32_t>;
  // The strided kernel adds a tenth to the time that nvcc takes, and gains only on sweeps and views.
  if constexpr (!groups && (Features{FeatureBits}.has(Feature::views) || ... || Stages::serial)) {
    code.off_chip_kernel = reinterpret_cast<const void*>(&strided_kernel<FeatureBits, Stages...>);
    code.is_strided = true;
  } else {
    code.off_chip_kernel = reinterpret_cast<const void*>(&tile_kernel<false, FeatureBits, Stages...>);
  }
#endif
  return code;
}

template <unsigned FeatureBits, class... Stages>
const StageTable& compile_stages(StagesOnly<Stages...> /*stages*/) {
  // The last entry is only there because an array cannot be empty.
  static const StageEntry entries[] = {
      stage_entry<typename CpuForm<Stages>::Type, FeatureBits>(typeid(Stages))..., {}};
  static const StageTable table{
      entries, sizeof...(Stages), {FeatureBits}, gpu_code<FeatureBits, Stages...>()};
  return table;
}

/// Compiles the stages for every back end that this compiler has.
template <class... Members>
const StageTable& stage_table(TypeSet<Members...> /*members*/) {
#ifdef FUSE_DETAIL_WITHOUT_STAGES  // This spares a linter the code that it would not read.
  __builtin_trap();
#else
  if constexpr ((is_opaque<Members> || ...)) {
    return stage_table(typename UnionOfMany<typename Unpacked<Members>::Type...>::Type{});
  } else {
    using Stages = decltype((StagesOnly<>{} + ... + static_cast<Members*>(nullptr)));
    return compile_stages<(0U | ... | feature_bit<Members>)>(Stages{});
  }
#endif
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
