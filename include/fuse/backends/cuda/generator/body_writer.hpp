// Writes the body of a generated kernel: its passes in order, with their masks, loops and barriers.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/fetches.hpp>
#include <fuse/backends/cuda/generator/prefetch_writer.hpp>
#include <fuse/backends/cuda/generator/step_writer.hpp>
#include <fuse/core/error.hpp>

namespace fuse::detail::generator {

class BodyWriter {
 public:
  FUSE_DETAIL_SETUP explicit BodyWriter(Outline outline)
      : outline_(std::move(outline)),
        profiles_(outline_),
        in_place_(Fetches::place(outline_)),
        passes_(Passes::form(outline_, in_place_)),
        homes_(outline_, passes_, in_place_),
        scratch_(outline_),
        steps_(outline_, homes_, scratch_, profiles_),
        prefetches_(outline_, homes_, scratch_, steps_),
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
    return {scratch_.bytes, profiles_.bytes, largest(homes_.most_registers(), strip_registers_)};
  }
  [[nodiscard]] const ProfileCopies& profiles() const { return profiles_; }
  [[nodiscard]] const std::vector<const StageFacts*>& stages() const { return steps_.stages; }

  std::string body;

 private:
  void line(const std::string& code) {
    body.append(2 * static_cast<std::size_t>(indent_), ' ').append(code) += '\n';
  }
  void open(const std::string& code) {
    line(code + " {");
    ++indent_;
  }
  void close() {
    --indent_;
    line("}");
  }

  FUSE_DETAIL_SETUP void declare(int value) {
    const OutlineValue& shape = outline_.values[value];
    const char* type = name_of(shape.type);
    const bool several = outline_.unrolled && shape.has_levels();
    std::string unset;
    for (int turn = 0; outline_.poisoned && turn < (several ? outline_.turns(shape.width) : 1); ++turn)
      unset += text({turn == 0 ? "" : ", ", "missing_value<", type, ">()"});
    line(text(
        {type, " v", value, several ? text({"[", outline_.turns(shape.width), "]"}) : "", "{", unset, "};"}));
  }

  FUSE_DETAIL_SETUP void declare_layouts() {
    std::set<int> positions;
    for (const OutlineArray& array : outline_.arrays) {
      for (const OutlineArray::Part& part : array.parts) {
        if (!array.is_view || !positions.insert(part.layout).second) continue;
        line(text({"const ViewPart& layout", part.layout, " = argument_at<ViewPart>(arguments, ", part.layout,
                   ");"}));
        line(text({"const std::int64_t offset", part.layout, " = offset_in(layout", part.layout,
                   ", team.column);"}));
      }
    }
  }

  /// A variable that is declared outside a loop would keep its register through all of it.
  FUSE_DETAIL_SETUP void declare_registers(int scope) {
    for (int value = 0; value < length(outline_.values); ++value) {
      const bool lasts = outline_.unrolled || !outline_.values[value].has_levels();
      if (homes_[value].has_registers && homes_[value].scope == scope && lasts) declare(value);
    }
  }

  FUSE_DETAIL_SETUP void poison_scratch() {
    const std::string rest = std::exchange(body, {});
    for (const auto& [offset, kind] : scratch_.slots)
      line(text({"team.poison<", name_of(kind.type), ">(", offset, ", ", kind.count, ");"}));
    line(outline_.team.has_groups() ? "team.group_barrier();" : "team.barrier();");
    body += rest;
  }

  /// A team skips the steps under a mask if none of its columns is let through, and so may skip barriers too.
  FUSE_DETAIL_SETUP void set_mask(int mask) {
    if (mask == mask_) return;
    if (mask_ != none) {
      close();
      traffic_.add(before_mask_);
    }
    mask_ = mask;
    if (mask == none) return;
    before_mask_ = traffic_;
    open(text({"if (const bool wanted = team.exists() && ", steps_.variable(mask),
               " != 0; team.for_any_column(wanted))"}));
    line("const bool runs = team.takes_part(wanted);");
  }

  FUSE_DETAIL_SETUP void pass_barrier(Barrier barrier) {
    if (barrier == Barrier::needless) return;
    if (barrier == Barrier::block && !outline_.team.is_block() && (mask_ != none || !after_loops_.empty()))
      throw Error("internal error: a generated kernel needs a barrier that some of its threads would skip");
    line(barrier == Barrier::block ? "team.group_barrier();" : "team.barrier();");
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
    for (const int value : taking_[index])
      scratch_.take(value, traffic_, pass.domain.kind == Domain::Kind::column);
    const Traffic traffic = traffic_of(index);
    pass_barrier(traffic_.barrier_before(traffic));
    traffic_.add(traffic);
    if (pass.domain.kind == Domain::Kind::loop) {
      write_loop_step(index, pass.steps[0]);
    } else if (pass.domain.kind == Domain::Kind::column) {
      line(steps_.statement(index, pass.steps[0]));
    } else {
      open("if (runs)");
      if (pass.domain.kind == Domain::Kind::levels) {
        write_levels(index, pass);
      } else {
        line(steps_.statement(index, pass.steps[0]));
      }
      for (const OutlineStep& step : pass.steps) publish(step, false);
      close();
    }
    for (const int value : releasing_[index]) scratch_.release(value);
  }

  void publish(const OutlineStep& step, bool with_levels) {
    for (const int value : step.outputs) {
      if (homes_[value].has_slot && homes_[value].has_registers &&
          outline_.values[value].has_levels() == with_levels)
        line(steps_.publish(value));
    }
  }

  FUSE_DETAIL_SETUP void write_levels(int index, const Pass& pass) {
    const int width = pass.domain.width, stride = outline_.team.lanes / width, rows = pass.domain.rows;
    const bool down = pass.domain.direction < 0;
    std::vector<std::string> statements;
    for (const OutlineStep& step : pass.steps) {
      const std::string state =
          domain_of(outline_, step).direction == 0 ? "" : text({"state", step.outputs[0]});
      if (!state.empty()) line(text({"FuseStage", steps_.number_of(step.stage), "::Carried ", state, "{};"}));
      statements.push_back(steps_.statement(index, step, state));
    }
    const Strips strips = std::exchange(steps_.strips, {});
    const std::string first =
        stride == 1 ? "0" : text({"static_cast<int>(static_cast<unsigned>(team.lane) / ", width, ")"});
    if (outline_.unrolled) {
      open_turns(outline_.turns(width), text({first, " + turn * ", stride}), false);
    } else if (strips.empty()) {
      open_range("level", first, rows, stride, down);
    } else {
      open_range("strip", first, rows, strip_rows(strips), down);
      move_strips(strips, false);
      open_turns(strip_rows(strips), "strip + turn", down);
    }
    for (const std::string& prefetch : prefetches_.in_turn(index, pass)) line(prefetch);
    if (pass.domain.direction != 0)
      line(text({"[[maybe_unused]] const bool opens = level == ", down ? rows - 1 : 0,
                 ", closes = level == ", down ? 0 : rows - 1, ";"}));
    for (int next = 0; next < length(pass.steps); ++next) {
      for (const int value : pass.steps[next].outputs) {
        if (!outline_.unrolled && homes_[value].has_registers && outline_.values[value].has_levels())
          declare(value);
      }
      line(statements[next]);
      publish(pass.steps[next], true);
    }
    close();
    if (strips.empty()) return;
    move_strips(strips, true);
    close();
  }

  /// Only a thread that takes all the levels goes `down`.
  FUSE_DETAIL_SETUP void open_range(const char* name, const std::string& first, int rows, int stride,
                                    bool down) {
    line("FUSE_DETAIL_KEEP_LOOP");
    open(down ? text({"for (int ", name, " = ", (rows - 1) / stride * stride, "; ", name, " >= 0; ", name,
                      " -= ", stride, ")"})
              : text({"for (int ", name, " = ", first, "; ", name, " < ", rows, "; ", name, " += ", stride,
                      ")"}));
  }

  FUSE_DETAIL_SETUP void open_turns(int count, const std::string& level, bool down) {
    line("FUSE_DETAIL_UNROLL");
    open(down ? text({"for (int turn = ", count - 1, "; turn >= 0; --turn)"})
              : text({"for (int turn = 0; turn < ", count, "; ++turn)"}));
    line(text({"const int level = ", level, ";"}));
  }

  [[nodiscard]] int strip_rows(const Strips& strips) const {
    return strip_bytes(length(strips)) / outline_.real_size;
  }

  FUSE_DETAIL_SETUP void move_strips(const Strips& strips, bool at_end) {
    const int rows = strip_rows(strips);
    strip_registers_ = largest(strip_registers_, length(strips) * strip_bytes(length(strips)) / 4);
    for (const auto& [number, written] : strips) {
      const OutlineArray& array = outline_.arrays[number];
      const std::string name = name_of_strip(number, written), place = steps_.array_place(number, 0);
      if (!at_end)
        line(text({"Strip<", name_of(array.shape.type), ", ", rows, ", ",
                   array.column_bytes / size_of(array.shape.type), "> ", name, "{};"}));
      if (written == at_end) line(text({name, written ? ".store(" : ".load(", place, ", strip);"}));
    }
  }

  /// Each pass of a loop ends with a barrier, so the next one meets no more traffic than the first did.
  FUSE_DETAIL_SETUP void write_loop_step(int index, const OutlineStep& step) {
    if (step.kind == StepKind::loop_test) {
      line(steps_.statement(index, step));
      after_loops_.back() = traffic_;
    } else if (opens_loop(step.kind)) {
      line("FUSE_DETAIL_KEEP_LOOP");
      open(step.kind == StepKind::loop_start
               ? "while (true)"
               : text({"for (team.first_point = 0, team.points = ", step.points, "; team.first_point < ",
                       step.points, "; team.first_point += ", outline_.chunk_width, ")"}));
      declare_registers(index);
      after_loops_.push_back(traffic_);
    } else {
      pass_barrier(Barrier::team);
      traffic_.add(take_last(after_loops_));
      close();
    }
  }

  Outline outline_;
  ProfileCopies profiles_;
  std::vector<int> in_place_;
  std::vector<Pass> passes_;
  Homes homes_;
  Scratch scratch_;
  StepWriter steps_;
  PrefetchWriter prefetches_;
  /// The values that get their slots before each pass, and those that give them up after it.
  std::vector<std::vector<int>> taking_;
  std::vector<std::vector<int>> releasing_;
  Traffic traffic_;
  Traffic before_mask_;
  /// For each open loop, the traffic where it is left.
  std::vector<Traffic> after_loops_;
  int mask_ = none;
  int indent_ = 2;
  /// The most registers that the strips of any pass take.
  int strip_registers_ = 0;
};

}  // namespace fuse::detail::generator
