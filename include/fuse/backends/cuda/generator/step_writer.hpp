// Writes the statement for one step of a generated kernel.
//
// The statement can use `team`, `runs`, `arguments` and `point`. In a loop over levels it also has `level`,
// and where that loop is unrolled, its `turn`. Each layout of views has the variables `layout` and `offset`,
// with its position after their names.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/homes.hpp>
#include <fuse/backends/cuda/generator/profile_copies.hpp>
#include <fuse/backends/cuda/generator/scratch.hpp>
#include <fuse/core/text.hpp>

namespace fuse::detail::generator {

inline const char* name_of(ScalarType type) {
  return type == ScalarType::float64 ? "double" : (type == ScalarType::float32 ? "float" : "int");
}

/// Arrays, each with whether it is written.
using Strips = std::set<std::pair<int, bool>>;

inline std::string name_of_strip(int array, bool written) {
  return text({written ? "written" : "read", array});
}

class StepWriter {
 public:
  StepWriter(const Outline& outline, const std::vector<Pass>& passes, const Homes& homes,
             const Scratch& scratch, const ProfileCopies& profiles, bool assembler_fuses)
      : outline_(outline),
        passes_(passes),
        homes_(homes),
        scratch_(scratch),
        profiles_(profiles),
        assembler_fuses_(assembler_fuses),
        filled_(outline.values.size()) {}

  /// Declares the state that a sweep carries through a shared loop, ahead of that loop.
  FUSE_DETAIL_SETUP std::string first_state(int pass, const OutlineStep& step) {
    turn_to(pass, step);
    // The start value reads only surface values, and whole columns that the loop does not make.
    std::string list;
    for (int index = 0; index < length(step.inputs); ++index) {
      const bool lasts =
          !outline_.values[step.inputs[index]].has_levels() || sides_read(outline_, step, index).far;
      list += lasts ? input(index) + ", " : "{}, ";
    }
    return text(
        {"auto ", state(), " = ", stage_name(), "::first_state(", level_frame(list, false, "0"), ");"});
  }

  FUSE_DETAIL_SETUP std::string statement(int pass, const OutlineStep& step) {
    turn_to(pass, step);
    if (step.kind == StepKind::compute) return run_stage();
    if (step.kind == StepKind::loop_test) return test_loop();
    if (step.outputs.empty()) return step.kind == StepKind::store ? store() : check_or_scatter();
    for (const int value : step.outputs) filled_[value] = inputs_are_filled() && homes_[value].makers == 1;
    const int result = step.outputs[0];
    const std::string target = element(output(result), result, "at");
    // Lanes beyond the last level repeat it, if that touches only their own registers.
    const bool repeats = outline_.team.unrolled && homes_[result].has_registers;
    return at_own_level(repeats, domain_.rows,
                        step.kind == StepKind::fetch ? fetch(target) : text({target, " = ", chosen(), ";"}));
  }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string declaration(int value) const {
    const OutlineValue& shape = outline_.values[value];
    const char* type = name_of(shape.type);
    const bool several = outline_.team.unrolled && shape.has_levels();
    std::string unset;
    for (int turn = 0; outline_.poisoned && turn < (several ? outline_.turns(shape.width) : 1); ++turn)
      unset += text({turn == 0 ? "" : ", ", "missing_value<", type, ">()"});
    return text(
        {type, " v", value, several ? text({"[", outline_.turns(shape.width), "]"}) : "", "{", unset, "};"});
  }

  /// Copies a value from its registers to its slot.
  [[nodiscard]] FUSE_DETAIL_SETUP std::string publish(int value) const {
    const OutlineValue& shape = outline_.values[value];
    const std::string wanted =
        !shape.has_levels() ? text({"team.lane < ", shape.width})
        : homes_[value].read_throughout
            ? among_rows("level", shape.rows)
            : text({"level == 0 || lies_in({", std::max(shape.rows - 2, 0), ", ", shape.rows, "}, level)"});
    return text(
        {"if (", wanted, ") ", element(slot(value), value, "at", "level"), " = ", variable(value), ";"});
  }

  /// The register of a value's window that is so many levels `back` from the newest. The window lists the
  /// levels from the lowest up, and has a spare register at either end.
  [[nodiscard]] std::string in_window(int value, int back) const {
    const int kept = homes_[value].levels_kept;
    return text({"window", value, "[",
                 1 + (passes_[homes_[value].maker].domain.sense() > 0 ? kept - back : back), "]"});
  }

  /// The value of a mask, which always has a register.
  [[nodiscard]] std::string variable(int value) const {
    return text({"v", value, outline_.team.unrolled && outline_.values[value].has_levels() ? "[turn]" : ""});
  }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string array_place(int number, int part) const {
    const OutlineArray& array = outline_.arrays[number];
    const char* type = name_of(array.shape.type);
    if (const int offset = profiles_.offsets[number]; offset != none)
      return text({"ValuePlace{shared_memory + ", offset, ", sizeof(", type, "), Holder::memory}"});
    const char* holder = array.written ? ", Holder::memory)" : ", Holder::read_only)";
    if (array.is_view)
      return text({"in_view(", start(array.parts[part]), ", ", layout(array.parts[part]), ", offset",
                   array.parts[part].layout, holder});
    const int width = array.shape.width;
    const std::string index = array.shape.profile ? "0"
                              : width == 1
                                  ? "team.column"
                                  : text({"std::size_t{team.column} * ", (array.points - 1) / width + 1,
                                          " + team.first_point / ", width});
    return text(
        {"in_array<", type, ">(", start(array.parts[0]), ", ", index, ", ", array.column_bytes, holder});
  }

  std::vector<const StageFacts*> stages;
  /// The arrays whose strips the statements so far have used.
  mutable Strips strips;

 private:
  void turn_to(int pass, const OutlineStep& step) {
    pass_ = pass;
    step_ = &step;
    domain_ = domain_of(outline_, step);
  }

  /// A step that lags is out of step with the strips.
  [[nodiscard]] bool takes_strips(int array) const {
    return has_strips(outline_, array) && has_levels() && step_->lag == 0;
  }

  /// Only a loop in which steps lag goes below the lowest level.
  [[nodiscard]] std::string among_rows(const char* level, int rows) const {
    return outline_.team.unrolled ? text({level, " < ", rows})
                                  : text({"lies_in({0, ", rows, "}, ", level, ")"});
  }

  [[nodiscard]] const char* type(int value) const { return name_of(outline_.values[value].type); }
  [[nodiscard]] bool has_levels() const { return domain_.kind == Domain::Kind::levels; }

  [[nodiscard]] std::string slot(int value) const {
    return text({"team.slot<", type(value), ">(", scratch_.offset_of(value), ")"});
  }

  [[nodiscard]] std::string output(int value) const {
    if (!homes_[value].has_registers) return slot(value);
    return text({"in_register(", variable(value),
                 ", Holder::", outline_.values[value].has_levels() ? "level" : "surface", "_register)"});
  }

  [[nodiscard]] std::string input(int index) const {
    const int value = step_->inputs[index];
    if (const int array = homes_[value].array; array != none)
      return takes_strips(array) && !sides_read(outline_, *step_, index).any() ? in_strip(array, false)
                                                                               : array_place(array, 0);
    if (homes_.reads_slot(pass_, *step_, index)) return slot(value);
    if (homes_[value].levels_kept == 0) return output(value);
    return text(
        {"in_register(", in_window(value, step_->lag - homes_[value].lag),
         sides_read(outline_, *step_, index).any() ? ", Holder::window)" : ", Holder::level_register)"});
  }

  [[nodiscard]] static std::string layout(const OutlineArray::Part& part) {
    return text({"layout", part.layout});
  }

  [[nodiscard]] static std::string start(const OutlineArray::Part& part) {
    return text({"argument_at<std::byte*>(arguments, ", part.start, ")"});
  }

  [[nodiscard]] std::string in_strip(int array, bool written) const {
    strips.emplace(array, written);
    return text({"in_register(", name_of_strip(array, written), ".values[turn], Holder::level_register)"});
  }

  [[nodiscard]] static std::string element(const std::string& place, const OutlineValue& shape,
                                           const char* access, const char* level) {
    const std::string index =
        shape.width == 1 ? (shape.has_levels() ? level : "0")
                         : (shape.has_levels() ? text({level, " * ", shape.width, " + point"}) : "point");
    return text({place, ".", access, "<", name_of(shape.type), ">(", index, ")"});
  }

  [[nodiscard]] std::string element(const std::string& place, int value, const char* access,
                                    const char* level = "k") const {
    return element(place, outline_.values[value], access, level);
  }

  [[nodiscard]] std::string read(int index) const {
    return element(input(index), step_->inputs[index], "read");
  }

  /// Runs `code` with the level `k`, which is below `rows`.
  [[nodiscard]] std::string at_own_level(bool repeats, int rows, const std::string& code) const {
    if (!has_levels()) return text({"{ [[maybe_unused]] const int k = 0; ", code, " }"});
    if (repeats) return text({"{ const int k = level < ", rows, " ? level : ", rows - 1, "; ", code, " }"});
    return text({"if (const int k = level; ", among_rows("k", rows), ") { ", code, " }"});
  }

  /// One lane acts for the column, or for each point of a chunk.
  [[nodiscard]] std::string once(const std::string& code) const {
    return has_levels() ? code : text({"if (team.lane < ", domain_.width, ") ", code});
  }

  [[nodiscard]] bool inputs_are_filled() const {
    for (int index = 0; index < length(step_->inputs); ++index) {
      const int value = step_->inputs[index];
      const bool in_registers = homes_[value].array == none && !homes_.reads_slot(pass_, *step_, index);
      if (in_registers && outline_.values[value].has_levels() && !filled_[value]) return false;
    }
    return true;
  }

  /// Moves the value at level k between `other` and the part of the step's array that has it.
  [[nodiscard]] FUSE_DETAIL_SETUP std::string move(const std::string& other, bool stores) const {
    const OutlineArray& array = outline_.arrays[step_->array];
    std::string code;
    for (int part = 0; part < length(array.parts); ++part) {
      const bool whole = array.parts.size() == 1;
      if (!whole)
        code +=
            text({"if (const int row = row_in(", layout(array.parts[part]), ", team.column, k); row >= 0) "});
      const std::string there = element(
          takes_strips(step_->array) ? in_strip(step_->array, stores) : array_place(step_->array, part),
          array.shape, stores ? "at" : "read", whole ? "k" : "row");
      code += text({stores ? there : other, " = ", stores ? other : there, "; "});
    }
    return code;
  }

  [[nodiscard]] std::string fetch(const std::string& target) const { return move(target, false); }

  /// A column's padding is written too where that is free, since a GPU reads a sector that it only partly
  /// writes.
  [[nodiscard]] FUSE_DETAIL_SETUP std::string store() const {
    const OutlineArray& array = outline_.arrays[step_->array];
    const int value = step_->inputs[0];
    const int padded = array.column_bytes / size_of(array.shape.type) / array.shape.width;
    const std::string nearest = text({"(k < ", domain_.rows, " ? k : ", domain_.rows - 1, ")"});
    return once(at_own_level(false, outline_.team.unrolled && !array.is_view ? padded : domain_.rows,
                             move(element(input(0), value, "read", nearest.c_str()), true)));
  }

  /// Whether level k lies among the rows of `value` that the cells from input `first` up to the next one
  /// cover.
  [[nodiscard]] std::string active_rows(int first, const OutlineValue& shape) const {
    const char* place =
        shape.place == Place::faces ? "faces" : (shape.place == Place::centers ? "centers" : "surface");
    return text({"rows_in({", read(first), ", ", read(first + 1), "}, Place::", place, ")"});
  }

  /// The result of a copy, a choice or a merge.
  [[nodiscard]] FUSE_DETAIL_SETUP std::string chosen() const {
    if (step_->kind == StepKind::copy) return read(0);
    if (step_->kind == StepKind::choose) return text({read(0), " != 0 ? ", read(1), " : ", read(2)});
    const int result = step_->outputs[0];
    return text({"lies_in(", active_rows(0, outline_.values[result]), ", k) ? ", read(2), " : ",
                 length(step_->inputs) == 4 ? read(3) : text({"missing_value<", type(result), ">()"})});
  }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string check_or_scatter() const {
    const int count = length(step_->inputs);
    if (step_->kind == StepKind::check) {
      const OutlineValue& shape = outline_.values[step_->inputs.back()];
      return once(at_own_level(false, domain_.rows,
                               text({"const CellRange rows = ",
                                     count == 1 ? text({"{0, ", domain_.rows, "}"}) : active_rows(0, shape),
                                     "; if (lies_in({rows.begin + ", step_->undefined_bottom, ", rows.end - ",
                                     step_->undefined_top, "}, k) && fails_check(", read(count - 1),
                                     ")) report_failure(argument.header.ticket, argument_at<int>(arguments, ",
                                     step_->argument, "), team.column, ", has_levels() ? "k" : "-1", ");"})));
    }
    const OutlineArray& array = outline_.arrays[step_->array];
    return once(at_own_level(
        false, domain_.rows,
        text({"const auto value = ", read(1), "; ",
              count == 2 ? "" : text({"if (lies_in(", active_rows(2, array.shape), ", k)) "}), "AxisMemory{",
              start(array.parts[0]), ", ", array.column_bytes, ", ", array.shape.width, ", ", array.points,
              ", sizeof value}.put(team.column, ", read(0), ", k, &value);"})));
  }

  [[nodiscard]] std::string places() const {
    std::string list;
    for (int index = 0; index < length(step_->inputs); ++index) list += input(index) + ", ";
    for (const int value : step_->outputs) list += output(value) + ", ";
    return list;
  }

  [[nodiscard]] std::string test_loop() const {
    return text({"if (!makes_another_pass(LoopFrame<Threads>{team, {", places(),
                 "}}, {none, 0, 1, 2, 3, 4, 5})) break;"});
  }

  std::string stage_name() {
    if (std::ranges::count(stages, step_->stage) == 0) stages.push_back(step_->stage);
    return text({"FuseStage", std::ranges::find(stages, step_->stage) - stages.begin()});
  }

  [[nodiscard]] std::string state() const { return text({"state", step_->outputs[0]}); }

  /// `kind` is the frame's template, `shape` its last two arguments, and `own` its one member of its own.
  [[nodiscard]] FUSE_DETAIL_SETUP std::string frame(const char* kind, const std::string& shape,
                                                    const std::string& places, const char* own) const {
    const OutlineStep& step = *step_;
    const bool mixed =
        places.find("Holder::read_only") != places.npos || places.find("Holder::window") != places.npos;
    return text({kind, "<Threads, ", length(step.inputs) + length(step.outputs),
                 mixed ? ", true, " : ", false, ", shape, ">{{team, {", step.centers, ", ", step.faces,
                 ", team.first_point, team.points}, arguments + ", std::max(step.argument, 0), ", {", places,
                 "}}, ", own, "}"});
  }

  [[nodiscard]] std::string level_frame(const std::string& places, bool repeats, const char* level) const {
    return frame("LevelFrame", text({domain_.width, repeats ? ", true" : ", false"}), places, level);
  }

  FUSE_DETAIL_SETUP std::string run_stage() {
    const OutlineStep& step = *step_;
    if (domain_.kind == Domain::Kind::column)
      return text({stage_name(), "::run(",
                   frame("ColumnFrame", text({step.centers, ", ", step.faces}), places(), "runs"), ");"});
    // A lane that repeats a level may get some inputs from a neighbouring one. A user's function is never
    // called with such values, nor any stage with registers that were never set, which would be slow to
    // divide by.
    const bool repeats =
        has_levels() && outline_.team.unrolled && !step.ranged && !step.stage->calls_user &&
        inputs_are_filled() &&
        std::ranges::all_of(step.outputs, [&](int value) { return homes_[value].has_registers; });
    const std::string frame = level_frame(places(), repeats, has_levels() ? "level" : "0");
    std::string code = domain_.direction == 0
                           ? text({stage_name(), "::run(", frame, ");"})
                           : text({stage_name(), "::run_level(", frame, ", level, closes, ", state(), ");"});
    for (const int value : step.outputs) {
      filled_[value] = repeats && homes_[value].makers == 1;
      if (homes_[value].has_registers)
        code += text({" round_off<", assembler_fuses_ && homes_[value].feeds_step ? "true" : "false", ">(",
                      variable(value), ");"});
    }
    return code;
  }

  const Outline& outline_;
  const std::vector<Pass>& passes_;
  const Homes& homes_;
  const Scratch& scratch_;
  const ProfileCopies& profiles_;
  bool assembler_fuses_;
  /// Whether all of a value's registers hold a number, also those beyond its levels.
  std::vector<bool> filled_;
  int pass_ = none;
  const OutlineStep* step_ = nullptr;
  Domain domain_;
};

}  // namespace fuse::detail::generator
