// How generated kernels are shaped. The figures were chosen on an H200, by the benchmarks of
// docs/performance.md.
#pragma once

#include <algorithm>
#include <bit>

#include <fuse/backends/cuda/generator/outline.hpp>
#include <fuse/backends/cuda/tile_shape.hpp>

namespace fuse::detail::generator {

/// NVRTC's time grows faster than a kernel's length, so a longer one is interpreted.
inline constexpr int most_generated_steps = 2000;

/// With more levels than this for each lane, the loops over them stay loops.
inline constexpr int most_unrolled_turns = 8;

/// How many arrays are on their way from memory ahead of their first readers. A kernel with many `steps` has
/// arithmetic to hide its waits behind, and better uses for the registers.
inline int loads_ahead(int steps) { return steps > 50 ? 6 : 12; }

/// How many levels ahead a thread with a column to itself prefetches.
inline constexpr int levels_ahead = 1;

/// The sweeps that share a loop keep their states in registers, and together have at most so many bytes.
inline constexpr int most_carried_bytes = 128;

/// A turn of such a loop starts by loading at most so many bytes into registers.
inline constexpr int most_early_bytes = 256;

/// Within a loop, a value stays in registers for at most so many levels. Later readers take it from a slot.
inline constexpr int most_levels_kept = 3;

inline constexpr int bank_bytes = 128;

/// More copies of profiles would leave room for fewer blocks.
inline constexpr int most_profile_bytes = 8 << 10;

/// `reads` counts the leaves that read the profile. A thread for each column reads one address for its whole
/// warp, and gains nothing.
inline bool pays_to_copy_profile(const Outline& outline, int reads) {
  return outline.team.unrolled && reads >= 2;
}

/// The length of each of a pass's `strips`. Device memory serves longer ones better, while the registers
/// last.
inline int strip_bytes(int strips) { return strips <= 12 ? 2 * column_alignment : column_alignment; }

/// What the body of a kernel needs: scratch for each column, copies of profiles for each block, and the
/// registers that hold a lane's values from stage to stage.
struct KernelNeeds {
  int column_bytes;
  int profile_bytes;
  int registers;
};

/// With columns across lanes, a larger scratch for each column goes to device memory, since shared memory
/// would hold too few columns.
inline constexpr int most_shared_bytes_of_thread = 256;

/// Whether most of what the kernel moves lies in arrays with columns fastest.
inline bool moves_mostly_across(const Kernel& kernel) {
  int lead = 0;
  const auto count = [&](const ScalarArray& array) {
    if (array.shape.profile || array.shape.place == Place::surface) return;
    lead += !array.view.empty() && array.view[0].memory.column == size_of(array.shape.type) ? 1 : -1;
  };
  for (const Load& load : kernel.loads) count(*load.array);
  for (const Step& step : kernel.steps) {
    if (step.kind == StepKind::fetch || step.kind == StepKind::store) count(*step.array);
  }
  return lead > 0;
}

/// Two levels for each lane keep the most loads on their way for the fewest registers. Where sweeps take most
/// of the time, fewer lanes let one warp sweep several columns at once.
inline int lanes_of_column(const ColumnWork& work) {
  const auto lanes_for = [&](int turns) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>((work.points + turns - 1) / turns)));
  };
  int lanes = std::min(lanes_for(work.serial_passes > 4 ? most_unrolled_turns : 2), warp_size);
  if (work.points > 5 * warp_size)
    lanes = std::min(lanes_for(work.points > 16 * warp_size ? 8 : 4), max_block_threads);
  lanes = std::max(lanes, work.least_lanes);
  while (lanes > 2 * work.width && lanes * work.group > max_group_threads) lanes /= 2;
  return lanes;
}

/// Whether at least half of the sweeps are solves that can take a whole warp.
inline bool mostly_solves(const Outline& outline) {
  int solves = 0, sweeps = 0;
  for (const OutlineStep& step : outline.steps) {
    if (step.stage == nullptr || step.stage->form == StageForm::levels) continue;
    ++(step.stage->takes_warp ? solves : sweeps);
  }
  return solves > 0 && solves >= sweeps;
}

/// Sets `team`, once the outline has its steps.
inline void shape_team(Outline& outline, const Kernel& kernel) {
  const ColumnWork work = work_of(kernel, outline.rows, outline.chunk_width);
  TeamShape& team = outline.team;
  team.group = work.group;
  team.ordered = !kernel.groups.are_elements() || kernel.groups.border != nullptr;
  if (outline.columns_across_lanes) {
    team.lanes = work.width;
    team.places = team.columns = 2 * warp_size / team.lanes;
    return;
  }
  team.lanes = lanes_of_column(work);
  team.sideways = work.width == 1 && !team.ordered && team.lanes <= warp_size && moves_mostly_across(kernel);
  if (!team.sideways && work.width == 1 && work.points > warp_size &&
      work.points <= most_rows_in_lane * warp_size && work.group * warp_size <= max_group_threads &&
      mostly_solves(outline))
    team.lanes = warp_size;
  team.unrolled = work.points <= most_unrolled_turns * team.lanes;
  int columns = team.lanes > warp_size ? 1 : 4 * warp_size / team.lanes;
  // A sideways tile takes a whole line of memory from each level.
  if (team.sideways)
    columns = std::clamp(bank_bytes / outline.real_size, columns, max_group_threads / team.lanes);
  const TileShape tile = tile_of(team.lanes, std::max(columns, work.group) * team.lanes, work.group);
  team.columns = tile.columns;
  team.places = tile.places;
}

/// Whether the kernel sweeps or calls a user's function, either of which may need any number of registers.
inline bool has_unknown_needs(const Outline& outline) {
  return !mostly_solves(outline) && std::ranges::any_of(outline.steps, [](const OutlineStep& step) {
    return step.stage != nullptr && (step.stage->calls_user || step.stage->form != StageForm::levels);
  });
}

/// Whether the kernel keeps to its own column and to the library's rules, and hardly ever sweeps.
inline bool is_mostly_stencils(const Outline& outline) {
  int stages = 0, sweeps = 0;
  for (const OutlineStep& step : outline.steps) {
    if (step.stage == nullptr) continue;
    if (step.stage->calls_user || step.stage->takes_warp || step.reads_peers) return false;
    ++(step.stage->form == StageForm::levels ? stages : sweeps);
  }
  return stages > std::max(32, 16 * sweeps);
}

/// Only the assembler fuses a product into a subtraction, but keeping it from doing so across stages costs an
/// instruction for each result. That pays where stages are long. A kernel over shared nodes must round
/// exactly as its twin on a rank's border does, so it leaves the assembler no choice.
inline bool lets_assembler_fuse(const Outline& outline) {
  return has_unknown_needs(outline) && !outline.team.ordered;
}

/// How many threads a processor should have room for, which limits the registers of each. It is the most that
/// have shared memory, and registers for their values and their arithmetic.
inline int resident_threads(const Outline& outline, const KernelNeeds& needs, const TeamShape& team) {
  if (outline.columns_across_lanes) return team.on_chip && needs.registers <= 80 ? 768 : 384;
  constexpr int registers_of_processor = 64 << 10;
  // A few spills cost less than a block fewer does in float, and where a whole block waits for each sweep.
  const bool waits = has_unknown_needs(outline) && team.lanes > warp_size;
  const int registers = needs.registers + (outline.real_size == 8 ? (waits ? 24 : 40) : 4);
  const int block_bytes = team.profile_bytes + (team.on_chip ? team.stride * team.columns : 0);
  const auto fits = [&](int threads, int each) {
    return threads / team.threads() * block_bytes <= outline.most_shared_bytes &&
           round_up(each, 8) * threads <= registers_of_processor;
  };
  for (const int threads : {has_unknown_needs(outline) && !waits ? 768 : 1024, 768, 640}) {
    if (fits(threads, registers)) return threads;
  }
  // Many values of a long run of stencils, as in a gradient, are never used, so its needs are overestimated.
  return is_mostly_stencils(outline) && fits(768, needs.registers * 3 / 4) ? 768 : 512;
}

/// The team with the memory that it needs.
inline TeamShape with_scratch(const Outline& outline, const KernelNeeds& needs) {
  const int column_bytes = needs.column_bytes;
  TeamShape team = outline.team;
  team.profile_bytes = needs.profile_bytes;
  if (column_bytes == 0) return team;
  if (outline.columns_across_lanes) {
    team.stride = round_up(column_bytes, column_alignment);
    team.on_chip = column_bytes <= most_shared_bytes_of_thread * team.lanes;
    return team;
  }
  // Columns that share a warp start in different banks.
  const int stagger = team.sideways
                          ? std::max(8, bank_bytes / team.columns / 8 * 8)
                          : (team.lanes < warp_size ? team.lanes * outline.real_size % bank_bytes : 0);
  team.stride = round_up(column_bytes, bank_bytes) + stagger;
  const auto fits = [&] {
    return team.profile_bytes + std::int64_t{team.stride} * team.columns <= outline.most_shared_bytes;
  };
  while (!team.has_groups() && team.threads() > warp_size && team.columns > 1 && !fits())
    team.places = team.columns /= 2;
  team.on_chip = fits();
  return team;
}

}  // namespace fuse::detail::generator
