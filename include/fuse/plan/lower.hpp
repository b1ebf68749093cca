// Gives statements their meaning: which version of a field each one reads, and which lists are ambiguous.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/list.hpp>
#include <fuse/expr/statement_node.hpp>
#include <fuse/plan/step_builder.hpp>

namespace fuse::detail {

class Lowering {
 public:
  FUSE_DETAIL_SETUP static Program run(const StatementNode& root, bool check_finite) {
    Lowering lowering(root.grid.get(), check_finite);
    Versions visible;
    lowering.lower(root, visible, none);
    lowering.check_scatters();
    return std::move(lowering.builder_.program);
  }

 private:
  using Kind = StatementNode::Kind;

  /// How a statement or group uses one plane.
  enum Use : int {
    read = 1,
    assigned = 2,
    assigned_under_mask = 4,
    incremented = 8,
    written = assigned | assigned_under_mask | incremented,
    read_after_written = 16,
  };

  /// `Use` bits, by the plane's number.
  using Uses = List<int>;

  Lowering(const GridData* grid, bool check_finite) : builder_(grid, check_finite) {}

  FUSE_DETAIL_SETUP static int& entry(List<int>& table, int plane, int fill) {
    while (plane >= table.size()) table.add(fill);
    return table[plane];
  }

  void publish(Versions& visible, int plane, int value) {
    entry(latest_, plane, none) = value;
    entry(visible, plane, none) = value;
  }

  FUSE_DETAIL_SETUP List<int> evaluate(const Piece& piece, const Versions& visible, int guard, Uses& uses) {
    List<int> reads;
    List<int> values = builder_.evaluate(piece, visible, latest_, guard, reads);
    for (const int plane : reads) entry(uses, plane, 0) |= read;
    return values;
  }

  /// Leaves in `visible` what a statement that comes after this one in order would see.
  FUSE_DETAIL_SETUP Uses lower(const StatementNode& node, Versions& visible, int guard) {
    if (node.kind == Kind::assign) return lower_assignment(node, visible, guard);
    if (node.kind == Kind::scatter) return lower_scatter(node, visible, guard);
    if (node.kind == Kind::when) return lower_when(node, visible, guard);
    if (node.kind == Kind::loop) return lower_loop(node, visible, guard);
    if (node.kind != Kind::require) return lower_group(node, visible, guard);
    Uses uses;
    const int condition = evaluate(*node.value, visible, guard, uses)[0];
    const List<int> range = range_of(node, visible, guard, uses);
    builder_.add_check(condition, range, guard, builder_.new_unit(), node.message, node.undefined_bottom,
                       node.undefined_top);
    return uses;
  }

  FUSE_DETAIL_SETUP List<int> range_of(const StatementNode& node, const Versions& visible, int guard,
                                       Uses& uses) {
    return node.range ? evaluate(*node.range, visible, guard, uses) : List<int>{};
  }

  /// A step that makes one value, shaped like its last input.
  FUSE_DETAIL_SETUP int add_step(StepKind kind, int guard, int unit, List<int> inputs) {
    const int result = builder_.add_value(builder_.program.values[inputs.back()].shape);
    builder_.add_step(kind, guard, unit, std::move(inputs)).outputs = {result};
    return result;
  }

  /// A loop stores its results once, when it has ended. Those with an extra axis do not fit in a slot, and
  /// pass through memory instead.
  FUSE_DETAIL_SETUP void store(const Plane& target, int value, int guard, int unit) {
    if (target.shape.local || (builder_.in_loop() && target.shape.points == 0)) return;
    builder_.add_step(StepKind::store, guard, unit, {value}).plane = &target;
  }

  FUSE_DETAIL_SETUP Uses lower_assignment(const StatementNode& node, Versions& visible, int guard) {
    Uses uses;
    const List<int> values = evaluate(*node.value, visible, guard, uses);
    const StageNode* stage = node.value->input_count == 0 ? nullptr : node.value->inputs()[0].stage;
    const bool increment = stage != nullptr && stage->role == Role::increment;
    const List<int> range = range_of(node, visible, guard, uses);
    const int unit = builder_.new_unit();
    for (int scalar = 0; scalar < values.size(); ++scalar) {
      const Plane* target = node.target->planes[scalar].get();
      if (node.target->checked) {
        builder_.add_finite_check(values[scalar], range, guard, unit,
                                  text({"the statement into '", target->name, "'"}));
      }
      const int plane = builder_.plane_number(target);
      int value = values[scalar];
      // A local variable has no values outside the active levels that it was made for.
      if (node.range && target->shape.place != Place::surface &&
          !(target->shape.local && node.target->own_range == node.range.object()))
        value = add_step(StepKind::merge, guard, unit,
                         {range[0], range[1], value, builder_.version(latest_, plane)});
      store(*target, value, guard, unit);
      publish(visible, plane, value);
      entry(uses, plane, 0) |= increment ? incremented : assigned;
    }
    return uses;
  }

  /// It goes straight to memory, so its target has no versions.
  FUSE_DETAIL_SETUP Uses lower_scatter(const StatementNode& node, const Versions& visible, int guard) {
    Uses uses;
    const int point = evaluate(*node.point, visible, guard, uses)[0];
    const List<int> values = evaluate(*node.value, visible, guard, uses);
    const List<int> range = range_of(node, visible, guard, uses);
    for (int scalar = 0; scalar < values.size(); ++scalar) {
      Step& step = builder_.add_step(StepKind::scatter, guard, builder_.new_unit(), {point, values[scalar]});
      step.plane = node.target->planes[scalar].get();
      if (step.plane->shape.place != Place::surface) step.inputs.append(range.begin(), range.size());
    }
    return uses;
  }

  FUSE_DETAIL_SETUP void check_scatters() const {
    for (const Step& step : builder_.program.steps) {
      if (step.kind != StepKind::scatter) continue;
      for (const PlanValue& value : builder_.program.values) {
        if (value.origin != step.plane) continue;
        refuse({"'", step.plane->name,
                "' takes saved states in this call, and cannot be read or written by it as well"});
      }
    }
  }

  FUSE_DETAIL_SETUP Uses lower_group(const StatementNode& node, Versions& visible, int guard) {
    const Versions at_entry = node.kind == Kind::in_order ? Versions{} : visible;
    Uses all;
    for (const StatementPointer& child : node.children) {
      Versions seen = node.kind == Kind::in_order ? visible : at_entry;
      const Uses uses = lower(*child, seen, guard);
      for (int plane = 0; plane < uses.size(); ++plane) {
        int& earlier = entry(all, plane, 0);
        if ((earlier & written) != 0) {
          if (node.kind != Kind::in_order) refuse_ambiguity(node.kind, plane, earlier, uses[plane]);
          if (node.kind == Kind::in_order && (uses[plane] & read) != 0) earlier |= read_after_written;
        }
        earlier |= uses[plane];
        if ((uses[plane] & written) != 0) publish(visible, plane, latest_[plane]);
      }
    }
    return all;
  }

  /// For a plane that an earlier statement of a plain list or of `together` writes.
  FUSE_DETAIL_SETUP void refuse_ambiguity(Kind kind, int plane, int earlier, int later) const {
    if (kind == Kind::plain_list && (later & read) != 0) {
      refuse({"a statement reads '", builder_.plane(plane).name,
              "', which an earlier one in the same list writes; say which is meant: together(...), where all "
              "read the old values, or in_order(...), where each sees the results before it"});
    }
    if ((later & written) == 0) return;
    const int both = (earlier | later) & (written | read_after_written);
    if (both == incremented || both == assigned_under_mask) return;
    refuse({"two statements write '", builder_.plane(plane).name,
            "' and neither comes first; put them in in_order(...), or make both += or -="});
  }

  FUSE_DETAIL_SETUP int choose(int condition, int taken, int otherwise, int guard) {
    return add_step(StepKind::choose, guard, none, {condition, taken, otherwise});
  }

  FUSE_DETAIL_SETUP int guard_of(int condition, int parent) {
    List<Guard>& guards = builder_.program.guards;
    // Outside the parent's columns the condition was not computed, and the parent's own false stands in for
    // it.
    const int value =
        parent == none ? condition : choose(guards[parent].value, condition, guards[parent].value, none);
    for (int known = 0; known < guards.size(); ++known) {
      if (guards[known].value == value && guards[known].parent == parent) return known;
    }
    guards.add({value, parent});
    return guards.size() - 1;
  }

  FUSE_DETAIL_SETUP Uses lower_when(const StatementNode& node, Versions& visible, int parent) {
    Uses uses;
    const int condition = evaluate(*node.value, visible, parent, uses)[0];
    const Versions before = latest_;
    if (parent == none) builder_.unmasked = visible;
    const Uses body = lower(*node.children[0], visible, guard_of(condition, parent));
    for (int plane = 0; plane < body.size(); ++plane) {
      entry(uses, plane, 0) |=
          (body[plane] & assigned) != 0 ? (body[plane] & ~assigned) | assigned_under_mask : body[plane];
      if ((body[plane] & written) == 0) continue;
      publish(visible, plane, choose(condition, latest_[plane], builder_.version(before, plane), parent));
      builder_.program.steps.back().plane = &builder_.plane(plane);
    }
    return uses;
  }

  FUSE_DETAIL_SETUP int copy(int value, int guard, int unit) {
    return add_step(StepKind::copy, guard, unit, {value});
  }

  FUSE_DETAIL_SETUP void fetch_anew(const List<int>& planes, Versions& visible, int guard, int unit) {
    for (const int plane : planes) {
      const int value = builder_.add_value(builder_.plane(plane).shape);
      Step& step = builder_.add_step(StepKind::fetch, guard, unit, {});
      step.plane = &builder_.plane(plane);
      step.outputs = {value};
      publish(visible, plane, value);
    }
  }

  FUSE_DETAIL_SETUP void find_targets(const StatementNode& node, Uses& uses) {
    for (const StatementPointer& child : node.children) find_targets(*child, uses);
    if (node.kind != Kind::assign) return;
    for (const auto& target : node.target->planes)
      entry(uses, builder_.plane_number(target.get()), 0) |= assigned;
  }

  /// A plane that a loop writes, and the value whose slot takes it from one pass to the next.
  struct Carried {
    int plane;
    int value;
    int next = none;
  };

  FUSE_DETAIL_SETUP Uses lower_loop(const StatementNode& node, Versions& visible, int parent) {
    Program& program = builder_.program;
    Uses uses;
    find_targets(node, uses);
    const int count = evaluate(*node.value, visible, parent, uses)[0];
    const int unit = builder_.new_unit();
    const int counter = copy(count, parent, unit);
    List<Carried> carried;
    List<int> in_memory;
    for (int plane = 0; plane < uses.size(); ++plane) {
      if ((uses[plane] & assigned) == 0) continue;
      if (builder_.plane(plane).shape.points != 0) {
        in_memory.add(plane);
        continue;
      }
      const int value = carried.add({plane, copy(builder_.version(visible, plane), parent, unit)}).value;
      ++program.values[value].depth;
      publish(visible, plane, value);
    }

    builder_.open_loop(parent, unit);
    fetch_anew(in_memory, visible, parent, unit);
    // Where there is no condition or no mask, the counter stands in for it.
    const int proceed = node.proceed ? evaluate(*node.proceed, visible, parent, uses)[0] : counter;
    const int active = builder_.add_value(program.values[counter].shape);
    builder_
        .add_step(StepKind::loop_test, none, unit,
                  {counter, proceed, parent == none ? counter : program.guards[parent].value, count})
        .outputs = {active, builder_.add_value(program.values[counter].shape)};
    const int guard = program.guards.size();
    program.guards.add({active, parent});
    const Uses body = lower(*node.children[0], visible, guard);
    carry(carried, guard, unit);
    builder_.close_loop();
    fetch_anew(in_memory, visible, parent, unit);

    for (int plane = 0; plane < body.size(); ++plane) {
      if ((body[plane] & (read | incremented)) != 0) entry(uses, plane, 0) |= read;
    }
    // A new value, so that nothing computed from the carried one in the last pass is taken to be current.
    for (const Carried& variable : carried) {
      publish(visible, variable.plane, copy(variable.value, parent, unit));
      store(builder_.plane(variable.plane), latest_[variable.plane], parent, unit);
    }
    return uses;
  }

  FUSE_DETAIL_SETUP void carry(List<Carried>& carried, int guard, int unit) {
    // One variable may take another's old value, as in a swap, which must be saved before it is overwritten.
    for (Carried& variable : carried) {
      variable.next = latest_[variable.plane];
      for (const Carried& other : carried) {
        if (other.value == variable.next) variable.next = copy(variable.next, guard, unit);
      }
    }
    for (const Carried& variable : carried)
      builder_.add_step(StepKind::carry, guard, unit, {variable.next, variable.value});
  }

  StepBuilder builder_;
  /// What memory holds once all the stores so far are done.
  Versions latest_;
};

}  // namespace fuse::detail
