// The steps of a plan that are not stages: checks, masks, copies and loops.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include <fuse/backends/cuda/interpreter/frame.cuh>
#include <fuse/backends/cuda/interpreter/plan_format.hpp>
#include <fuse/backends/cuda/interpreter/transfers.cuh>
#include <fuse/backends/cuda/interpreter/views.cuh>
#include <fuse/kernel/control/steps.hpp>
#include <fuse/kernel/features.hpp>

namespace fuse::detail {

/// What a kernel is compiled for. Code for steps that it never meets would still cost it registers.
template <bool InSharedMemory, unsigned FeatureBits, class... Stages>
struct KernelForm {
  static constexpr bool on_chip = InSharedMemory;
  static constexpr bool control = Features{FeatureBits}.has(Feature::control);
  static constexpr bool views = Features{FeatureBits}.has(Feature::views);
  static constexpr bool other_levels = Features{FeatureBits}.has(Feature::other_levels);
  static constexpr bool groups = Features{FeatureBits}.has(Feature::groups);
  static constexpr bool scatters = Features{FeatureBits}.has(Feature::scatters);
  static constexpr int width = largest(1, Stages::width...);
  static constexpr int most_threads = groups ? max_group_threads : max_block_threads;
  /// Asking for several blocks on a processor limits the registers of each thread. Kernels with an extra axis
  /// do so because few of their columns fit, and each column then needs many threads. Kernels with views do
  /// so because only other threads can hide the waits for their loads.
  static constexpr int least_blocks = groups ? 1
                                      : !on_chip
                                          ? 0
                                          : (width > 1 ? 3 : (views && !(Stages::serial || ...) ? 4 : 0));
};

/// The GPU's frame for the steps of kernel/control/steps.hpp. A slot is named by its offset in the scratch.
/// The functions are host-device only because the steps that call them are.
struct CudaControlFrame {
  const CudaColumn& thread;

  [[nodiscard]] FUSE_HD std::byte* slot(int name) const { return thread.scratch + name; }
  [[nodiscard]] FUSE_HD unsigned column() const { return thread.index; }
  [[nodiscard]] FUSE_HD bool runs() const { return thread.start != CudaColumn::idle; }
  [[nodiscard]] FUSE_HD bool leads() const { return thread.lane == 0; }
  [[nodiscard]] FUSE_HD int first_lane() const { return thread.start; }
  [[nodiscard]] FUSE_HD int lanes() const { return thread.lanes; }
  [[nodiscard]] FUSE_HD bool for_any(bool condition) const { return thread.for_any(condition); }

  FUSE_HD void copy(int to, int from, int begin, int end) const {
    FUSE_DETAIL_KEEP_LOOP
    for (int byte = begin + 4 * thread.start; byte < end; byte += 4 * thread.lanes)
      int_in(*this, to + byte) = int_in(*this, from + byte);
  }
  FUSE_HD void fill(int to, int bits, int begin, int end) const {
    FUSE_DETAIL_KEEP_LOOP
    for (int byte = begin + 4 * thread.start; byte < end; byte += 4 * thread.lanes)
      int_in(*this, to + byte) = bits;
  }
};

template <class Arguments>
__device__ __forceinline__ const Arguments& arguments_at(const std::byte* place) {
  return *reinterpret_cast<const Arguments*>(place);
}

/// Runs one of the steps of `Feature::control`. Returns the position to jump to, or `none`.
__device__ __forceinline__ int run_control(int code, CudaColumn& column, const std::byte* arguments) {
  const CudaControlFrame frame{column};
  if (code == set_mask) {
    const auto& mask = arguments_at<MaskArguments>(arguments);
    const bool active = column.lane != CudaColumn::idle && passes_mask(frame, mask.condition);
    column.start = active ? column.lane : CudaColumn::idle;
    if (mask.target != none && !column.for_any(active)) return mask.target;
  } else if (code == choose_value) {
    run_choice(frame, arguments_at<ChooseArguments>(arguments));
  } else if (code == merge_rows) {
    run_merge(frame, arguments_at<MergeArguments>(arguments));
  } else if (code == test_loop) {
    const auto& loop = arguments_at<LoopArguments>(arguments);
    if (!makes_another_pass(frame, loop)) return loop.target;
  } else if (code == repeat_loop) {
    return arguments_at<JumpArguments>(arguments).target;
  }
  return none;
}

/// Returns the position to jump to, or `none`.
template <class Form>
__device__ __forceinline__ int run_built_in(const StepHeader& step, const LaunchHeader& header,
                                            CudaColumn& column, const std::byte* plan, int position) {
  const std::byte* arguments = plan + position;
  if (step.code == check_value) {
    run_check<Form::control, (Form::width > 1)>(CudaControlFrame{column},
                                                arguments_at<CheckArguments>(arguments), header.ticket);
  } else if ((Form::control || Form::groups || Form::width > 1) &&
             (step.code == fetch_arrays || step.code == store_chunks)) {
    unsigned index = column.index;
    if (Form::width > 1 && arguments_at<MoveArguments>(arguments).chunked != 0)
      index = index * ((column.shape.points - 1) / Form::width + 1) + column.shape.first_point / Form::width;
    const int transfers = position + static_cast<int>(sizeof(MoveArguments));
    if (step.code == fetch_arrays) {
      fetch_column<Form::on_chip>(plan, transfers, step.stores, index, column);
    } else if (Form::width > 1) {
      store_column(plan, transfers, step.stores, index, column);
    }
  } else if (Form::width > 1 && step.code == next_chunk) {
    return advance_chunk(column.shape, Form::width, arguments_at<AxisArguments>(arguments));
  } else if (Form::views && (step.code == read_views || step.code == write_views)) {
    const int transfers = position + static_cast<int>(sizeof(MoveArguments));
    const bool across = arguments_at<MoveArguments>(arguments).across != 0;
    if (step.code == read_views) {
      move_views<Form::on_chip, false>(plan, transfers, step.stores, across, column);
    } else {
      move_views<Form::on_chip, true>(plan, transfers, step.stores, across, column);
    }
  } else if (Form::other_levels && step.code == set_levels) {
    const auto& shape = arguments_at<ColumnShape>(arguments);
    column.shape.centers = shape.centers;
    column.shape.faces = shape.faces;
  } else if (Form::scatters && step.code == scatter_rows) {
    run_scatter(CudaControlFrame{column}, arguments_at<ScatterArguments>(arguments));
  } else if (Form::control) {
    return run_control(step.code, column, arguments);
  }
  return none;
}

}  // namespace fuse::detail
