// Forward mode. Each active array gets a *shadow*, which holds its change. Each statement that writes the one
// is joined by a statement that writes the other, so masks, loops and the order of statements stay as they
// are.
#pragma once

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <vector>

#include <fuse/gradient/passes/activity.hpp>
#include <fuse/kernel/gradient/loop_arguments.hpp>

namespace fuse::detail {

class ForwardStage final : public CommonWork<ForwardWork> {
 public:
  using CommonWork::CommonWork;

  Input change_or_zero(const Leaf& leaf) override {
    return leaf.varies() ? leaf.change : (is_real(leaf.value) ? maker_.zero_like(leaf.value) : leaf.value);
  }

  Leaves with_changes(const TreeFacts& tree, const Leaves& of_tree) override {
    varies(tree, of_tree);
    // The slots whose changes are never read keep their values.
    Leaves changes = of_tree;
    for (int slot = 0; slot < tree.slots(); ++slot) {
      if (tree.taps[slot].counts()) changes.slots[slot].value = change_or_zero(of_tree.slots[slot]);
    }
    for (int byte = 0; byte < tree.bytes(); byte += constant_alignment) {
      if (!tree.constants[byte / constant_alignment].is_table) continue;
      const CompanionedTable* input = input_at(of_tree, byte);
      const std::byte* entries = input == nullptr ? nullptr : input->companion->values.data();
      std::memcpy(&changes.constants[byte], static_cast<const void*>(&entries), sizeof entries);
    }
    return changes + of_tree;
  }

  Leaves loop_buffer(int inputs, int width) override {
    const GridData& grid = *maker_.grid_of(stage);
    LoopBuffer buffer{nullptr, grid.rows(Place::faces), inputs, length(*stage.kind.outputs), width};
    buffer.start = reinterpret_cast<double*>(maker_.memory(sizeof(double) * grid.columns.count() * width *
                                                           (inputs + 2 * buffer.outputs) * buffer.rows));
    return Leaves({maker_.column_numbers()}) + Leaves::constant(buffer);
  }
};

class ForwardMode {
 public:
  ForwardMode(StageMaker& maker, const Activity& activity) : maker_(maker), activity_(activity) {}

  FUSE_DETAIL_SETUP StatementPointer derive(const DerivativeRequest& request) {
    Shadows shadows;
    for (const Companioned& input : request.inputs) {
      for (int scalar = 0; scalar < length(input.field->arrays); ++scalar) {
        const ScalarArray* array = input.field->arrays[scalar].get();
        if (activity_.is_active(array)) shadows[array] = input.companion->arrays[scalar].get();
      }
    }
    std::vector<StatementPointer> starts, results;
    for (const ArrayPointer& array : targets_of(*request.work)) {
      if (!activity_.is_active(array.get())) continue;
      const ScalarArray* shadow = maker_.variable(array->shape, text({"change of ", array->name}));
      starts.push_back(maker_.assign(shadow, change_or_zero(shadows, array.get())));
      shadows[array.get()] = shadow;
    }
    shadows_ = shadows;
    Changes changes{shadows, true};
    const StatementPointer work = derive(request.work, changes, true);
    for (const Companioned& output : request.outputs) {
      for (int scalar = 0; scalar < length(output.field->arrays); ++scalar) {
        const ScalarArray* array = output.field->arrays[scalar].get();
        if (is_real(array->shape))
          results.push_back(
              maker_.assign(output.companion->arrays[scalar].get(), change_or_zero(shadows, array)));
      }
    }
    return make_group(Kind::in_order,
                      {make_group(Kind::together, starts), work, make_group(Kind::together, results)});
  }

 private:
  using Kind = StatementNode::Kind;
  using Shadows = std::unordered_map<const ScalarArray*, const ScalarArray*>;

  /// What varies, and the changes of the stages that follow from that so far.
  struct Changes {
    Shadows shadows;
    bool tables_vary;
    std::unordered_map<const StageNode*, Inputs> of_stages{};

    [[nodiscard]] Input of(Input value) const {
      if (value.stage == nullptr)
        return shadows.contains(value.array) ? Input{shadows.at(value.array)} : Input{};
      const auto found = of_stages.find(value.stage);
      return found != of_stages.end() && !found->second.empty() && is_real(value)
                 ? found->second[value.scalar]
                 : Input{};
    }
  };

  Input change_or_zero(const Shadows& shadows, const ScalarArray* array) {
    return shadows.contains(array) ? Input{shadows.at(array)} : maker_.zero_like({array});
  }

  FUSE_DETAIL_SETUP Inputs derive(const StageNode& stage, const Changes& changes) {
    const StageRule* rule = maker_.rule_of(stage);
    bool varies = changes.tables_vary && depends_on_tables(stage, rule, maker_);
    std::vector<Leaf> slots;
    for (int slot = 0; slot < length(stage.inputs); ++slot) {
      slots.push_back(
          {stage.inputs[slot], depends_on(stage, rule, slot) ? changes.of(stage.inputs[slot]) : Input{}});
      varies = varies || slots.back().varies();
    }
    if (!varies) return {};
    ForwardStage work(maker_, stage, slots, changes.tables_vary, "change of ");
    Inputs outputs = rule_for(stage, maker_).forward(work);
    if (stage.reason == StageReason::increment)
      maker_.make_last_an_increment(text({"change of ", stage.name}));
    return outputs;
  }

  FUSE_DETAIL_SETUP void derive_assignment(const StatementNode& node, Changes& changes,
                                           std::vector<StatementPointer>& all) {
    const Inputs values = node.value->all_inputs(), range = node.range ? node.range->all_inputs() : Inputs{};
    for (int scalar = 0; scalar < length(values); ++scalar) {
      const ScalarArray* target = node.target->arrays[scalar].get();
      if (!activity_.is_active(target)) continue;
      walk_stages(
          {values[scalar]}, [&](const StageNode& stage) { return changes.of_stages.contains(&stage); },
          [&](const StageNode& stage, int slot) { return depends_on(stage, maker_.rule_of(stage), slot); },
          [&](const StageNode& stage) { changes.of_stages[&stage] = derive(stage, changes); });
      const Input change = changes.of(values[scalar]);
      all.push_back(
          maker_.assign(shadows_.at(target), exists(change) ? change : maker_.zero_like({target}), range));
    }
  }

  /// At a root, the residuals change with all but the unknowns, and the steps with nothing but the residuals.
  FUSE_DETAIL_SETUP StatementPointer derive_root(const StatementPointer& node) {
    const Shortcut& root = *node->shortcut;
    Changes of_residuals{shadows_, true}, of_steps{{}, false};
    for (const ScalarArray* unknown : arrays_of(root.unknowns)) of_residuals.shadows.erase(unknown);
    for (const ScalarArray* residual : arrays_of(root.residuals)) {
      if (activity_.is_active(residual)) of_steps.shadows[residual] = shadows_.at(residual);
    }
    std::vector<StatementPointer> all{node, derive(root.find_residuals, of_residuals, true),
                                      derive(root.find_steps, of_steps, false)};
    for (int field = 0; field < length(root.unknowns); ++field) {
      const Capture& range = root.unknowns[field]->grid->overlay.range;
      for (int scalar = 0; scalar < length(root.unknowns[field]->arrays); ++scalar) {
        const ScalarArray* unknown = root.unknowns[field]->arrays[scalar].get();
        if (!activity_.is_active(unknown)) continue;
        const Input step = change_or_zero(shadows_, root.steps[field]->arrays[scalar].get());
        all.push_back(maker_.assign(
            shadows_.at(unknown),
            maker_.help(Helper::negated, maker_.extent_of(step), Inputs{step}, "change of a root")[0],
            range ? range->all_inputs() : Inputs{}));
      }
    }
    return make_group(Kind::in_order, all);
  }

  FUSE_DETAIL_SETUP StatementPointer derive(const StatementPointer& node, Changes& changes,
                                            bool with_values) {
    if (node->shortcut) return activity_.needs_shortcut(*node) ? derive_root(node) : node;
    std::vector<StatementPointer> all;
    if (node->kind == Kind::assign) {
      if (with_values) all.push_back(node);
      derive_assignment(*node, changes, all);
      return make_group(Kind::together, all);
    }
    if (node->children.empty()) return node;
    for (const StatementPointer& child : node->children) all.push_back(derive(child, changes, with_values));
    // The change of an increment names its target's value, which a plain list would take for a read.
    return make_group(node->kind == Kind::plain_list ? Kind::together : node->kind, all,
                      node->value ? &node->value : nullptr, node->proceed ? &node->proceed : nullptr);
  }

  StageMaker& maker_;
  const Activity& activity_;
  Shadows shadows_;
};

}  // namespace fuse::detail
