// Reverse mode. It goes through the statements once, and records each step that depends on an input. It then
// goes back over those records, and emits the statements that find the sensitivities.
//
// What happens under a mask or in a loop is not recorded on the way there. The way back *replays* it, under
// the same mask or one pass at a time.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include <fuse/gradient/passes/activity.hpp>
#include <fuse/gradient/passes/pure_values.hpp>
#include <fuse/gradient/passes/unused_statements.hpp>

namespace fuse::detail {

class ReverseMode {
 public:
  ReverseMode(StageMaker& maker, const Activity& activity)
      : maker_(maker), activity_(activity), blocks_(maker), values_(maker, blocks_) {}

  FUSE_DETAIL_SETUP StatementPointer derive(const DerivativeRequest& request) {
    std::vector<std::pair<int, const ScalarArray*>> inputs;
    for (const Companioned& input : request.inputs) {
      for (int scalar = 0; scalar < length(input.field->arrays); ++scalar) {
        const ScalarArray* array = input.field->arrays[scalar].get();
        if (!is_real(array->shape)) continue;
        const Leaf leaf{.value = {array}, .variable = blocks_.new_variable({array})};
        if (activity_.is_active(array)) values_.scope()[array] = {leaf, leaf};
        inputs.emplace_back(leaf.variable, input.companion->arrays[scalar].get());
      }
    }
    run(*request.work);
    for (const ScalarArray* array : request.kept ? arrays_of({request.kept}) : Arrays{})
      blocks_.emit(maker_.assign(array, values_.latest(array).value));
    IndexMap given;
    for (const Companioned& output : request.outputs) {
      for (int scalar = 0; scalar < length(output.field->arrays); ++scalar) {
        const ScalarArray* companion = output.companion ? output.companion->arrays[scalar].get() : nullptr;
        if (companion != nullptr) given.insert(companion);
        if (const int variable = values_.latest(output.field->arrays[scalar].get()).variable;
            variable != none)
          blocks_.add(variable, companion != nullptr ? Input{companion}
                                                     : maker_.constant(blocks_.extent_of(variable), 1));
      }
    }
    checks_ = false;
    blocks_.go_back();
    std::vector<StatementPointer> results;
    for (const auto& [variable, companion] : inputs) {
      const bool adds = !request.overwrites && !given.has(companion);
      if (adds && !blocks_.is_sensitive(variable)) continue;
      if (adds) blocks_.add(variable, {companion});
      results.push_back(maker_.assign(companion, blocks_.take(variable)));
    }
    blocks_.emit(make_group(Kind::together, results));
    return UnusedStatements::drop(blocks_.close(), maker_);
  }

 private:
  using Kind = StatementNode::Kind;
  using Arrays = std::vector<const ScalarArray*>;

  /// A mask or a loop, as the way back needs it.
  struct Region {
    const StatementNode* body;
    Scope scope;
    Arrays targets;
    /// The mask, or the number of passes that were made.
    Input control{};
    /// For each target, its variable after the region.
    std::vector<int> results{};
  };

  /// The local variables that take sensitivities out of a region, by the variable that each belongs to.
  using Exports = std::map<int, const ScalarArray*>;

  FUSE_DETAIL_SETUP void run(const StatementNode& node) {
    if (node.shortcut) return run_with_shortcut(node);
    if (node.kind == Kind::assign) return run_assignment(node);
    if (node.kind == Kind::when) return run_when(node);
    if (node.kind == Kind::loop) return run_loop(node);
    if (node.kind == Kind::require && checks_) return run_check(node);
    run_group(node);
  }

  FUSE_DETAIL_SETUP void run_group(const StatementNode& node) {
    std::vector<std::pair<const ScalarArray*, Leaf>> before;
    for (const StatementPointer& child : node.children) {
      run(*child);
      if (node.kind != Kind::in_order || length(node.children) == 1) continue;
      for (const ArrayPointer& array : targets_of(*child))
        before.emplace_back(array.get(), show_latest(array.get()));
    }
    for (; !before.empty(); before.pop_back())
      values_.scope()[before.back().first].visible = before.back().second;
  }

  /// Returns what was visible before.
  Leaf show_latest(const ScalarArray* array) {
    ArrayValues& values = values_.scope()[array];
    return std::exchange(values.visible, values.latest);
  }

  /// Runs a statement without recording it. What it writes does not vary.
  template <class Run>
  void unrecorded(const Run& run_it) {
    const bool records = std::exchange(values_.scope().records, false);
    run_it();
    values_.scope().records = records;
  }

  FUSE_DETAIL_SETUP void run_check(const StatementNode& node) {
    auto check = std::make_shared<StatementNode>(node);
    check->value = maker_.capture(values_.values_of(node.value));
    if (node.range) check->range = maker_.capture(values_.values_of(node.range));
    blocks_.emit(check);
  }

  FUSE_DETAIL_SETUP void run_assignment(const StatementNode& node) {
    const std::vector<Leaf> values = values_.evaluate(node.value);
    const Inputs range = values_.values_of(node.range);
    for (int scalar = 0; scalar < length(values); ++scalar) {
      const ScalarArray* target = node.target->arrays[scalar].get();
      Leaf value = values[scalar];
      if (!range.empty() && target->shape.place != Place::surface) {
        const Leaf old = values_.latest(target);
        const ScalarArray* merged = blocks_.local(old.value, target->name);
        blocks_.emit(maker_.assign(merged, value.value, range,
                                   target->shape.local && node.target->own_range == node.range.object()));
        value = {.value = {merged}, .variable = record_merge({merged}, range, value.variable, old.variable)};
      }
      values_.latest(target) = value;
    }
  }

  /// Returns the variable of a value that is `inside` at the active levels, and `outside` at the others.
  FUSE_DETAIL_SETUP int record_merge(Input value, const Inputs& range, int inside, int outside) {
    if (!values_.records() || (inside == none && outside == none)) return none;
    const int merged = blocks_.new_variable(value);
    blocks_.record(blocks_.depth(), [=, this] {
      if (!blocks_.is_sensitive(merged)) return;
      const Input whole = blocks_.take(merged), nothing = maker_.constant(blocks_.extent_of(merged), 0);
      for (const bool active : {true, false}) {
        const ScalarArray* part = blocks_.local(active ? nothing : whole, "sensitivity");
        blocks_.emit(maker_.assign(part, active ? whole : nothing, range));
        blocks_.add(active ? inside : outside, {part});
      }
    });
    return merged;
  }

  /// At a root, the residuals change with all but the unknowns, and the steps with nothing but the residuals.
  FUSE_DETAIL_SETUP void run_with_shortcut(const StatementNode& node) {
    Scope before = values_.scope();
    unrecorded([&] { run_group(node); });
    if (!values_.records() || !activity_.needs_shortcut(node)) return;
    const Shortcut& root = *node.shortcut;
    Scope after = values_.scope();
    for (const ArrayPointer& array : targets_of(node)) show_latest(array.get());
    run(*root.find_residuals);
    for (auto& [array, values] : values_.scope().arrays) values.visible = {values.visible.value};
    for (const ArrayPointer& array : targets_of(*root.find_residuals)) show_latest(array.get());
    values_.scope().tables_vary = false;
    run(*root.find_steps);
    for (int field = 0; field < length(root.unknowns); ++field) {
      const Inputs range = values_.values_of(root.unknowns[field]->grid->overlay.range);
      for (int scalar = 0; scalar < length(root.unknowns[field]->arrays); ++scalar) {
        const ScalarArray* unknown = root.unknowns[field]->arrays[scalar].get();
        Leaf& result = after[unknown].latest;
        result.variable =
            record_negation(result.value, values_.latest(root.steps[field]->arrays[scalar].get()).variable);
        if (!range.empty() && unknown->shape.place != Place::surface)
          result.variable =
              record_merge(result.value, range, result.variable, before[unknown].visible.variable);
      }
    }
    values_.scope() = std::move(after);
  }

  FUSE_DETAIL_SETUP int record_negation(Input value, int operand) {
    if (operand == none) return none;
    const int negated = blocks_.new_variable(value);
    blocks_.record(blocks_.depth(), [=, this] {
      if (blocks_.is_sensitive(negated))
        blocks_.add(operand, maker_.help(Helper::negated, blocks_.extent_of(negated),
                                         Inputs{blocks_.take(negated)}, "sensitivity through a root")[0]);
    });
    return negated;
  }

  FUSE_DETAIL_SETUP Region region_of(const StatementNode& node) {
    Region region{node.children[0].get(), values_.scope(), {}};
    for (const ArrayPointer& array : targets_of(node)) region.targets.push_back(array.get());
    return region;
  }

  /// Gives each target its value after a region, and records `way_back(region)` if any of them varies.
  template <class WayBack>
  void leave(Region region, const Arrays& locals, const WayBack& way_back) {
    values_.scope() = region.scope;
    for (int index = 0; index < length(locals); ++index) {
      const bool varies = values_.records() && activity_.is_active(region.targets[index]);
      region.results.push_back(varies ? blocks_.new_variable({locals[index]}) : none);
      values_.latest(region.targets[index]) = {.value = {locals[index]}, .variable = region.results.back()};
    }
    if (!values_.records()) return;
    blocks_.record(blocks_.depth(), [this, way_back, region = std::move(region)]() mutable {
      if (std::ranges::any_of(region.results, [&](int variable) { return blocks_.is_sensitive(variable); }))
        way_back(region);
    });
  }

  /// Assigns the latest values of the targets to `locals`, all at once.
  FUSE_DETAIL_SETUP void keep_targets(const Region& region, const Arrays& locals) {
    std::vector<StatementPointer> all;
    all.reserve(locals.size());
    for (int index = 0; index < length(locals); ++index)
      all.push_back(maker_.assign(locals[index], values_.latest(region.targets[index]).value));
    blocks_.emit(make_group(Kind::together, all));
  }

  void emit_when(Input mask, const StatementPointer& body) {
    const Capture condition = maker_.capture({mask});
    blocks_.emit(make_group(Kind::when, {body}, &condition));
  }

  FUSE_DETAIL_SETUP void run_when(const StatementNode& node) {
    const Input mask = values_.values_of(node.value)[0];
    Region region = region_of(node);
    region.control = mask;
    Arrays locals;
    for (const ScalarArray* target : region.targets)
      locals.push_back(blocks_.local(values_.latest(target).value, target->name));
    emit_when(mask, blocks_.collect([&] {
      unrecorded([&] { run(*region.body); });
      keep_targets(region, locals);
    }));
    leave(std::move(region), locals, [this](Region& kept) { back_through_when(kept); });
  }

  /// Replays a region's body in the current block, and takes the sensitivities `given` for its targets back
  /// through it.
  FUSE_DETAIL_SETUP void replay(const Region& region, const Scope& scope, const Inputs& given) {
    values_.scope() = scope;
    run(*region.body);
    for (int index = 0; index < length(given); ++index) {
      if (exists(given[index])) blocks_.add(values_.latest(region.targets[index]).variable, given[index]);
    }
    blocks_.go_back();
  }

  /// The statements that move all sensitivities that are left in the current block into `exports`.
  FUSE_DETAIL_SETUP std::vector<StatementPointer> export_rest(Exports& exports, bool adds) {
    std::vector<StatementPointer> all;
    for (const int variable : blocks_.sensitive_variables()) {
      const Extent extent = blocks_.extent_of(variable);
      exports[variable] = maker_.variable(extent.shape, "sensitivity");
      if (extent.rows() > maker_.grid->rows(extent.shape.place)) {
        refuse(
            {"a gradient cannot leave a mask or a loop at a value with more levels than the call's grid; "
             "slice or remap that value beforehand, into a local variable"});
      }
      if (adds) blocks_.add(variable, {exports[variable]});
      all.push_back(maker_.assign(exports[variable], blocks_.take(variable)));
    }
    return all;
  }

  /// Emits the statements that clear the `exports`, then `region`, and then takes the exports in.
  template <class Emit>
  void import_from(const Exports& exports, const Emit& emit_region) {
    for (const auto& [variable, local] : exports)
      blocks_.emit(maker_.assign(local, maker_.zero_like({local})));
    emit_region();
    for (const auto& [variable, local] : exports) blocks_.add(variable, {local});
  }

  FUSE_DETAIL_SETUP void back_through_when(Region& region) {
    Inputs given;
    // In the other columns, a target's sensitivity passes to its old value.
    Arrays passed;
    for (int index = 0; index < length(region.targets); ++index) {
      given.push_back(blocks_.is_sensitive(region.results[index]) ? blocks_.take(region.results[index])
                                                                  : Input{});
      const bool passes = exists(given.back()) && region.scope[region.targets[index]].latest.varies();
      passed.push_back(passes ? blocks_.local(given.back(), "sensitivity") : nullptr);
    }
    Exports exports;
    const StatementPointer body = blocks_.collect([&] {
      replay(region, region.scope, given);
      blocks_.emit(make_group(Kind::together, export_rest(exports, false)));
      for (const ScalarArray* local : passed) {
        if (local != nullptr) blocks_.emit(maker_.assign(local, maker_.zero_like({local})));
      }
    });
    import_from(exports, [&] { emit_when(region.control, body); });
    for (int index = 0; index < length(passed); ++index) {
      if (passed[index] != nullptr)
        blocks_.add(region.scope[region.targets[index]].latest.variable, {passed[index]});
    }
  }

  // reverse_loops.hpp defines these.
  void run_loop(const StatementNode& node);
  Arrays make_passes(const Region& region, const Inputs& start, Input count, const Capture& proceed,
                     const ScalarArray* counter);
  void back_through_loop(Region& region, int depth);
  void back_through_passes(const Region& region, const Inputs& start, Input count, int depth,
                           const Arrays& carried, Exports& exports);
  void back_through_pass(const Region& region, const Inputs& start, const Arrays& carried, Exports& exports);

  StageMaker& maker_;
  const Activity& activity_;
  OpenBlocks blocks_;
  PureValues values_;
  /// A replay leaves out the requirements, which were tested on the way there.
  bool checks_ = true;
};

}  // namespace fuse::detail
