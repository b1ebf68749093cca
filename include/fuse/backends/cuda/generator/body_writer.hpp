// Writes the body of a generated kernel: its passes in order, with their masks, loops and barriers.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/fetches.hpp>
#include <fuse/backends/cuda/generator/level_loop_writer.hpp>
#include <fuse/backends/cuda/generator/repeats.hpp>
#include <fuse/backends/cuda/generator/step_writer.hpp>
#include <fuse/core/error.hpp>

namespace fuse::detail::generator {

class BodyWriter {
 public:
  FUSE_DETAIL_SETUP explicit BodyWriter(const Outline& outline)
      : outline_(without_repeats(outline)),
        profiles_(outline_),
        in_place_(Fetches::place(outline_)),
        passes_(form_passes(outline_, in_place_)),
        homes_(outline_, passes_, in_place_),
        scratch_(outline_),
        steps_(outline_, passes_, homes_, scratch_, profiles_, lets_assembler_fuse(outline)),
        loops_(outline_, homes_, scratch_, steps_, lines_),
        taking_(passes_.size()),
        releasing_(passes_.size()) {
    for (int value = 0; value < length(outline_.values); ++value) {
      if (!homes_[value].has_slot) continue;
      taking_[homes_[value].first].push_back(value);
      releasing_[homes_[value].last_in_slot].push_back(value);
    }
    declare_layouts();
    declare_registers(none);
    for (int pass = 0; pass < length(passes_); ++pass) write(pass);
    set_mask(none);
    if (outline_.poisoned) poison_scratch();
  }

  [[nodiscard]] KernelNeeds needs() const {
    return {scratch_.bytes, profiles_.bytes, largest(homes_.most_registers(), loops_.strip_registers)};
  }
  [[nodiscard]] const std::string& body() const { return lines_.text; }
  [[nodiscard]] const ProfileCopies& profiles() const { return profiles_; }
  [[nodiscard]] const std::vector<const StageFacts*>& stages() const { return steps_.stages; }

 private:
  FUSE_DETAIL_SETUP void declare_layouts() {
    std::set<int> positions;
    for (const OutlineArray& array : outline_.arrays) {
      for (const OutlineArray::Part& part : array.parts) {
        if (!array.is_view || !positions.insert(part.layout).second) continue;
        lines_.line(text({"const ViewPart& layout", part.layout, " = argument_at<ViewPart>(arguments, ",
                          part.layout, ");"}));
        lines_.line(text({"const std::int64_t offset", part.layout, " = offset_in(layout", part.layout,
                          ", team.column);"}));
      }
    }
  }

  /// A variable that is declared outside a loop would keep its register through all of it.
  FUSE_DETAIL_SETUP void declare_registers(int scope) {
    for (int value = 0; value < length(outline_.values); ++value) {
      const bool lasts = outline_.team.unrolled || !outline_.values[value].has_levels();
      if (homes_[value].has_registers && homes_[value].scope == scope && lasts)
        lines_.line(steps_.declaration(value));
    }
  }

  FUSE_DETAIL_SETUP void poison_scratch() {
    const std::string rest = std::exchange(lines_.text, {});
    for (const auto& [offset, kind] : scratch_.slots)
      lines_.line(text({"team.poison<", name_of(kind.type), ">(", offset, ", ", kind.count, ");"}));
    lines_.line(outline_.team.has_groups() ? "team.group_barrier();" : "team.barrier();");
    lines_.text += rest;
  }

  /// A team skips the steps under a mask if none of its columns is let through, and so may skip barriers too.
  FUSE_DETAIL_SETUP void set_mask(int mask) {
    if (mask == mask_) return;
    if (mask_ != none) {
      lines_.close();
      traffic_.add(before_mask_);
    }
    mask_ = mask;
    if (mask == none) return;
    before_mask_ = traffic_;
    lines_.open(text({"if (const bool wanted = team.exists() && ", steps_.variable(mask),
                      " != 0; team.for_any_column(wanted))"}));
    lines_.line("const bool runs = team.takes_part(wanted);");
  }

  FUSE_DETAIL_SETUP void pass_barrier(Barrier barrier) {
    if (barrier == Barrier::needless) return;
    if (barrier == Barrier::block && !outline_.team.is_block() && (mask_ != none || !after_loops_.empty()))
      throw Error("internal error: a generated kernel needs a barrier that some of its threads would skip");
    lines_.line(barrier == Barrier::block ? "team.group_barrier();" : "team.barrier();");
    traffic_.pass(barrier, outline_.team);
  }

  [[nodiscard]] FUSE_DETAIL_SETUP Traffic traffic_of(int pass) const {
    Traffic traffic;
    for (const OutlineStep& step : passes_[pass].steps) {
      for (int input = 0; input < length(step.inputs); ++input) {
        const int value = step.inputs[input];
        if (homes_[value].array != none) traffic.read.insert(~homes_[value].array);
        if (!homes_.reads_slot(pass, step, input)) continue;
        traffic.read.insert(scratch_.offset_of(value));
        if (reads_from_peers(step, input)) traffic.read_by_peers.insert(scratch_.offset_of(value));
      }
      for (const int value : step.outputs) {
        if (homes_[value].has_slot) traffic.write(scratch_.offset_of(value));
      }
      if (step.kind == StepKind::fetch) traffic.read.insert(~step.array);
      if (step.kind == StepKind::store || step.kind == StepKind::scatter) traffic.write(~step.array);
    }
    return traffic;
  }

  FUSE_DETAIL_SETUP void write(int index) {
    const Pass& pass = passes_[index];
    set_mask(pass.mask);
    for (const int value : taking_[index]) {
      const auto hands_over = [&](int former) {
        return homes_.can_overwrite(index, value, former) && scratch_.hand_over(former, value);
      };
      if (std::ranges::none_of(releasing_[index], hands_over))
        scratch_.take(value, traffic_, pass.domain.kind == Domain::Kind::column);
    }
    const Traffic traffic = traffic_of(index);
    pass_barrier(traffic_.barrier_before(traffic));
    traffic_.add(traffic);
    if (pass.domain.kind == Domain::Kind::loop) {
      write_loop_step(index, pass.steps[0]);
    } else if (pass.domain.kind == Domain::Kind::column) {
      lines_.line(steps_.statement(index, pass.steps[0]));
    } else {
      lines_.open("if (runs)");
      if (const OutlineStep& step = pass.steps[0];
          step.kind == StepKind::fetch && pass.domain.width > 1 && outline_.team.unrolled)
        lines_.line(text({"team.prefetch_next_chunk(", steps_.array_place(step.array, 0), ", ",
                          outline_.arrays[step.array].column_bytes, ", ", pass.domain.width, ");"}));
      if (pass.domain.kind == Domain::Kind::levels) {
        loops_.write(index, pass);
      } else {
        lines_.line(steps_.statement(index, pass.steps[0]));
      }
      for (const OutlineStep& step : pass.steps) {
        for (const int value : step.outputs) {
          if (!outline_.values[value].has_levels() && homes_[value].is_published())
            lines_.line(steps_.publish(value));
        }
      }
      lines_.close();
    }
    for (const int value : releasing_[index]) scratch_.release(value);
  }

  /// Each pass of a loop ends with a barrier, so the next one meets no more traffic than the first did.
  FUSE_DETAIL_SETUP void write_loop_step(int index, const OutlineStep& step) {
    if (step.kind == StepKind::loop_test) {
      lines_.line(steps_.statement(index, step));
      after_loops_.back() = traffic_;
    } else if (opens_loop(step.kind)) {
      lines_.line("FUSE_DETAIL_KEEP_LOOP");
      lines_.open(
          step.kind == StepKind::loop_start
              ? "while (true)"
              : text({"for (team.first_point = 0, team.points = ", step.points, "; team.first_point < ",
                      step.points, "; team.first_point += ", outline_.chunk_width, ")"}));
      declare_registers(index);
      after_loops_.push_back(traffic_);
    } else {
      pass_barrier(Barrier::team);
      traffic_.add(take_last(after_loops_));
      lines_.close();
    }
  }

  Outline outline_;
  ProfileCopies profiles_;
  std::vector<int> in_place_;
  std::vector<Pass> passes_;
  Homes homes_;
  Scratch scratch_;
  StepWriter steps_;
  SourceLines lines_;
  LevelLoopWriter loops_;
  /// The values that get their slots before each pass, and those that give them up after it.
  std::vector<std::vector<int>> taking_;
  std::vector<std::vector<int>> releasing_;
  Traffic traffic_;
  Traffic before_mask_;
  /// For each open loop, the traffic where it is left.
  std::vector<Traffic> after_loops_;
  int mask_ = none;
};

}  // namespace fuse::detail::generator
