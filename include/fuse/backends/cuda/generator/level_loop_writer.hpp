// Writes the loop over the levels for one pass of a generated kernel, with its windows and strips.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/prefetches.hpp>
#include <fuse/backends/cuda/generator/source_lines.hpp>
#include <fuse/backends/cuda/generator/step_writer.hpp>
#include <fuse/kernel/active_range.hpp>

namespace fuse::detail::generator {

class LevelLoopWriter {
 public:
  LevelLoopWriter(const Outline& outline, const Homes& homes, const Scratch& scratch, StepWriter& steps,
                  SourceLines& lines)
      : outline_(outline), homes_(homes), scratch_(scratch), steps_(steps), lines_(lines) {}

  FUSE_DETAIL_SETUP void write(int index, const Pass& pass) {
    const int width = pass.domain.width, stride = outline_.team.lanes / width;
    const bool down = pass.domain.direction < 0;
    CellRange rows{0, pass.domain.rows};
    std::vector<int> windows;
    std::vector<std::string> statements;
    for (const OutlineStep& step : pass.steps) {
      const Domain domain = domain_of(outline_, step);
      const int shift = step.lag * pass.domain.sense();
      rows = {std::min(rows.begin, shift), std::max(rows.end, domain.rows + shift)};
      if (domain.direction != 0) lines_.line(steps_.first_state(index, step));
      for (const int value : step.outputs) {
        if (homes_[value].levels_kept == 0) continue;
        windows.push_back(value);
        lines_.line(text({name_of(outline_.values[value].type), " window", value, "[",
                          homes_[value].levels_kept + 3, "]{};"}));
      }
      statements.push_back(steps_.statement(index, step));
    }
    const Strips strips = std::exchange(steps_.strips, {});
    const std::string first =
        stride == 1 ? "0" : text({"static_cast<int>(static_cast<unsigned>(team.lane) / ", width, ")"});
    if (outline_.team.unrolled) {
      open_turns(outline_.turns(width), text({first, " + turn * ", stride}), false);
    } else if (strips.empty()) {
      const int below = open_range("turn", first, rows, stride, down);
      lines_.line(text({"const int level = ", level_of("turn", rows, below), ";"}));
    } else {
      const int below = open_range("count", first, rows, strip_rows(strips), down);
      lines_.line(text({"const int strip = ", below == 0 ? "count" : level_of("count", rows, below), ";"}));
      move_strips(strips, false);
      open_turns(strip_rows(strips), "strip + turn", down);
    }
    for (const std::string& prefetch : prefetches_of(outline_, homes_, scratch_, steps_, index, pass))
      lines_.line(prefetch);
    if (pass.domain.direction != 0)
      lines_.line(
          text({"[[maybe_unused]] const bool closes = level == ", down ? rows.begin : rows.end - 1, ";"}));
    for (int next = 0; next < length(pass.steps); ++next)
      write_in_turn(pass, pass.steps[next], statements[next]);
    for (const int value : windows) {
      for (int back = homes_[value].levels_kept; back > 0; --back)
        lines_.line(text({steps_.in_window(value, back), " = ", steps_.in_window(value, back - 1), ";"}));
    }
    lines_.close();
    if (strips.empty()) return;
    move_strips(strips, true);
    lines_.close();
  }

  /// The most registers that the strips of any pass take.
  int strip_registers = 0;

 private:
  FUSE_DETAIL_SETUP void write_in_turn(const Pass& pass, const OutlineStep& step,
                                       const std::string& statement) {
    for (const int value : step.outputs) {
      if (!outline_.team.unrolled && homes_[value].has_registers && outline_.values[value].has_levels())
        lines_.line(steps_.declaration(value));
    }
    if (step.lag != 0)
      lines_.open(text(
          {"if (const int behind = level - ", step.lag * pass.domain.sense(), ", level = behind; true)"}));
    lines_.line(statement);
    for (const int value : step.outputs) {
      if (outline_.values[value].has_levels() && homes_[value].is_published())
        lines_.line(steps_.publish(value));
    }
    if (step.lag != 0) lines_.close();
    for (const int value : step.outputs) {
      if (homes_[value].levels_kept > 0)
        lines_.line(text({steps_.in_window(value, 0), " = ", steps_.variable(value), ";"}));
    }
  }

  /// Only a thread that takes all the levels goes `down`, or starts below the column. The result is how far
  /// below the column the counter has its zero.
  ///
  /// The counter is never negative, because ptxas 13.0 can take a signed and an unsigned test of one number
  /// against one bound for the same test. It then skips the step that lags at level -1.
  FUSE_DETAIL_SETUP int open_range(const char* name, const std::string& first, CellRange rows, int stride,
                                   bool down) {
    const int below = round_up(-rows.begin, stride), end = rows.end + below;
    lines_.line("FUSE_DETAIL_KEEP_LOOP");
    lines_.open(down ? text({"for (int ", name, " = ", (end - 1) / stride * stride, "; ", name, " >= 0; ",
                             name, " -= ", stride, ")"})
                     : text({"for (int ", name, " = ", first, "; ", name, " < ", end, "; ", name,
                             " += ", stride, ")"}));
    return below;
  }

  [[nodiscard]] static std::string level_of(const char* counter, CellRange rows, int below) {
    return text({"turn_below(", rows.end + below, ", ", counter, ") - ", below});
  }

  FUSE_DETAIL_SETUP void open_turns(int count, const std::string& level, bool down) {
    lines_.line("FUSE_DETAIL_UNROLL");
    lines_.open(down ? text({"for (int turn = ", count - 1, "; turn >= 0; --turn)"})
                     : text({"for (int turn = 0; turn < ", count, "; ++turn)"}));
    lines_.line(text({"const int level = ", level, ";"}));
  }

  [[nodiscard]] int strip_rows(const Strips& strips) const {
    return strip_bytes(length(strips)) / outline_.real_size;
  }

  FUSE_DETAIL_SETUP void move_strips(const Strips& strips, bool at_end) {
    const int rows = strip_rows(strips);
    strip_registers = largest(strip_registers, length(strips) * strip_bytes(length(strips)) / 4);
    for (const auto& [number, written] : strips) {
      const OutlineArray& array = outline_.arrays[number];
      const std::string name = name_of_strip(number, written), place = steps_.array_place(number, 0);
      if (!at_end)
        lines_.line(text({"Strip<", name_of(array.shape.type), ", ", rows, ", ",
                          array.column_bytes / size_of(array.shape.type), "> ", name, "{};"}));
      if (written == at_end) lines_.line(text({name, written ? ".store(" : ".load(", place, ", strip);"}));
    }
  }

  const Outline& outline_;
  const Homes& homes_;
  const Scratch& scratch_;
  StepWriter& steps_;
  SourceLines& lines_;
};

}  // namespace fuse::detail::generator
