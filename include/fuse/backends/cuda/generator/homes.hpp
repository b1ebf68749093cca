// Decides where each value of a generated kernel lives, and for how long.
#pragma once

#include <algorithm>
#include <vector>

#include <fuse/backends/cuda/generator/passes.hpp>

namespace fuse::detail::generator {

struct Home {
  /// The array that serves as its slot, or `none`.
  int array = none;
  /// A value may have both. Its maker then writes the registers, and copies them to the slot.
  bool has_registers = false;
  bool has_slot = false;
  int makers = 0;
  /// The first and the last pass that use it. If they lie on two sides of a loop's start or end, they take in
  /// that whole loop.
  int first = none;
  int last = none;
  /// The same for its slot.
  int last_in_slot = none;
  /// The last pass that uses its registers, leaving loops aside.
  int last_in_registers = none;
  /// The pass after which all readers take it from its slot, or `none`.
  int leaves_registers = none;
  /// The pass that opens the innermost loop around all its uses, or `none`.
  int scope = none;
  /// The last pass that makes it, and the lag of the step that does.
  int maker = none;
  int lag = 0;
  /// How many levels before the newest its pass keeps in a *window* of registers.
  int levels_kept = 0;
  /// Whether its slot is read anywhere but at the ends of the column.
  bool read_throughout = false;
  /// Whether a step computes with its registers, and does not just store or check them.
  bool feeds_step = false;

  [[nodiscard]] bool is_published() const { return has_registers && has_slot; }
};

class Homes {
 public:
  FUSE_DETAIL_SETUP Homes(const Outline& outline, const std::vector<Pass>& passes,
                          const std::vector<int>& in_place)
      : outline_(outline), passes_(passes), homes_(outline.values.size()) {
    for (int value = 0; value < length(homes_); ++value) homes_[value].array = in_place[value];
    for (int pass = 0; pass < length(passes); ++pass) {
      for (const OutlineStep& step : passes[pass].steps) {
        note_outputs(pass, step);
        warp_solves_ |= step.stage != nullptr && step.stage->takes_warp && outline.team.lanes == warp_size;
      }
    }
    for (int pass = 0; pass < length(passes); ++pass) {
      for (const OutlineStep& step : passes[pass].steps) note_uses(pass, step);
    }
    stretch_over_loops();
  }

  [[nodiscard]] const Home& operator[](int value) const { return homes_[value]; }

  /// Whether a step of that pass reads its input from a slot, and not from registers or from an array.
  [[nodiscard]] bool reads_slot(int pass, const OutlineStep& step, int input) const {
    const int value = step.inputs[input];
    const Home& home = homes_[value];
    if (home.array != none) return false;
    const Sides sides = sides_read(outline_, step, input);
    if (!home.has_registers || sides.far) return true;
    if (home.leaves_registers != none && pass > home.leaves_registers) return true;
    if (outline_.team.unrolled || !outline_.values[value].has_levels()) return sides.any();
    return home.maker != pass || levels_back(pass, step, input) > most_levels_kept;
  }

  /// How many levels before the newest a step reads, of a value that its own pass makes.
  [[nodiscard]] int levels_back(int pass, const OutlineStep& step, int input) const {
    return step.lag - homes_[step.inputs[input]].lag +
           (sides_read(outline_, step, input).behind(passes_[pass].domain) ? 1 : 0);
  }

  /// Whether a value that a pass makes can have the slot of `former`, which no later pass reads. That leaves
  /// room for more columns.
  [[nodiscard]] FUSE_DETAIL_SETUP bool can_overwrite(int index, int value, int former) const {
    const Pass& pass = passes_[index];
    const bool sweeps = pass.domain.kind == Domain::Kind::column;
    if ((!sweeps && !takes_levels_in_order(outline_, pass.domain)) || outline_.team.has_groups())
      return false;
    for (const int one : {value, former}) {
      const OutlineValue& shape = outline_.values[one];
      if (homes_[one].makers != 1 || !shape.has_levels() || shape.width != pass.domain.width) return false;
    }
    if (homes_[former].maker == index) return false;
    bool written = false;
    for (const OutlineStep& step : pass.steps) {
      written = written || std::ranges::count(step.outputs, value) != 0;
      for (int input = 0; input < length(step.inputs); ++input) {
        if (step.inputs[input] != former) continue;
        const Sides sides = sides_read(outline_, step, input);
        const int margin = homes_[value].lag - step.lag - int{sides.behind(pass.domain)};
        if (sweeps ? input >= 64 || (step.stage->overwritable >> input & 1) == 0
                   : sides.far || margin < int{written})
          return false;
      }
    }
    return true;
  }

  /// Estimates the most registers of four bytes that a lane's values take at once.
  [[nodiscard]] FUSE_DETAIL_SETUP int most_registers() const {
    std::vector<int> changes(passes_.size() + 1);
    for (int value = 0; value < length(homes_); ++value) {
      const Home& home = homes_[value];
      const OutlineValue& shape = outline_.values[value];
      if (!home.has_registers || home.last_in_registers == none) continue;
      const int turns =
          outline_.team.unrolled && shape.has_levels() ? outline_.turns(shape.width) : 1 + home.levels_kept;
      changes[home.first] += turns * size_of(shape.type) / 4;
      changes[home.last_in_registers + 1] -= turns * size_of(shape.type) / 4;
    }
    int live = 0, most = 0;
    for (const int change : changes) most = std::max(most, live += change);
    return most;
  }

 private:
  FUSE_DETAIL_SETUP void note_outputs(int pass, const OutlineStep& step) {
    for (const int value : step.outputs) {
      Home& home = homes_[value];
      const bool again = home.makers++ > 0;
      // In a loop over levels that is not unrolled, a register lasts for one turn.
      const bool needs_slot =
          passes_[pass].domain.kind == Domain::Kind::column ||
          (outline_.values[value].has_levels() && (step.accumulates || (again && !outline_.team.unrolled)));
      home.has_slot |= needs_slot;
      home.has_registers = !home.has_slot;
      home.maker = pass;
      home.lag = step.lag;
    }
  }

  FUSE_DETAIL_SETUP void note_uses(int pass, const OutlineStep& step) {
    const auto use = [&](int value, bool in_slot) {
      Home& home = homes_[value];
      if (home.first == none) home.first = pass;
      home.last = pass;
      (in_slot ? home.last_in_slot : home.last_in_registers) = pass;
    };
    if (step.mask != none) use(step.mask, false);
    for (int input = 0; input < length(step.inputs); ++input) {
      const bool in_slot = reads_slot(pass, step, input);
      const int value = step.inputs[input];
      Home& home = homes_[value];
      home.has_slot |= in_slot;
      home.feeds_step |= !in_slot && !step.outputs.empty();
      home.read_throughout |= in_slot && !sides_read(outline_, step, input).at_ends;
      if (!in_slot && home.array == none && outline_.values[value].has_levels())
        home.levels_kept = std::max(home.levels_kept, levels_back(pass, step, input));
      if (in_slot && home.leaves_registers == none && frees_registers(pass, value))
        home.leaves_registers = pass;
      use(value, in_slot);
    }
    for (const int value : step.outputs) use(value, true);
  }

  /// A warp that solves its own column is short of registers, and a value that the solve reads has a slot in
  /// any case. Its registers would only be spilled.
  [[nodiscard]] bool frees_registers(int pass, int value) const {
    return warp_solves_ && passes_[pass].domain.kind == Domain::Kind::column && homes_[value].makers == 1 &&
           outline_.values[value].has_levels();
  }

  /// Inner loops end first, and so are treated first.
  FUSE_DETAIL_SETUP void stretch_over_loops() {
    std::vector<int> open;
    for (int end = 0; end < length(passes_); ++end) {
      if (opens_loop(passes_[end].steps[0].kind)) open.push_back(end);
      if (!closes_loop(passes_[end].steps[0].kind)) continue;
      const int start = take_last(open);
      const auto inside = [&](int pass) { return pass >= start && pass <= end; };
      for (Home& home : homes_) {
        if (inside(home.first) && inside(home.last)) {
          if (home.scope == none) home.scope = start;
          continue;
        }
        if (inside(home.first)) home.first = start;
        if (inside(home.last)) home.last = end;
        if (inside(home.last_in_slot)) home.last_in_slot = end;
      }
    }
  }

  const Outline& outline_;
  const std::vector<Pass>& passes_;
  std::vector<Home> homes_;
  bool warp_solves_ = false;
};

}  // namespace fuse::detail::generator
