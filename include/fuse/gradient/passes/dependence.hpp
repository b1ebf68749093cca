// What the outputs of a stage depend on, and what both modes do alike for the rule of a stage.
#pragma once

#include <string>
#include <vector>

#include <fuse/gradient/passes/stage_maker.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

inline bool is_real(Input value) {
  return is_real(value.stage != nullptr ? (*value.stage->kind.outputs)[value.scalar] : value.array->shape);
}

/// Whether a change in one of a stage's inputs can change its outputs. What only a condition reads cannot.
FUSE_DETAIL_SETUP bool depends_on(const StageNode& stage, const StageRule* rule, int slot) {
  if (!is_real(stage.inputs[slot])) return false;
  if (rule == nullptr || rule->dependence == nullptr) return true;
  const TreeFacts& tree = *rule->dependence;
  return slot < tree.slots() && (tree.taps[slot].counts() || tree.culprits[slot] != nullptr);
}

/// The same for the entries of the tables that are inputs.
FUSE_DETAIL_SETUP bool depends_on_tables(const StageNode& stage, const StageRule* rule,
                                         const StageMaker& maker) {
  const TreeFacts* tree = rule == nullptr ? nullptr : rule->dependence;
  const int bytes = maker.tables.empty() ? 0 : (tree == nullptr ? length(stage.constants) : tree->bytes());
  for (int byte = 0; byte < bytes; byte += constant_alignment) {
    const ConstantUse use = tree == nullptr ? ConstantUse{true} : tree->constants[byte / constant_alignment];
    if ((use.is_table || use.culprit != nullptr) && maker.table_at(stage.constants, byte) != nullptr)
      return true;
  }
  return false;
}

FUSE_DETAIL_SETUP const StageRule& rule_for(const StageNode& stage, const StageMaker& maker) {
  const StageRule* rule = maker.rule_of(stage);
  if (rule == nullptr)
    refuse({"a gradient cannot pass through ", describe_stage(stage), ", which has no derivative"});
  return *rule;
}

/// Calls `finish(stage)` for each stage behind the `roots` that is not `known`, after those that it reads.
/// The walk keeps a stack of its own, because a chain of stages can be far longer than the call stack allows.
template <class Known, class Follows, class Finish>
void walk_stages(const Inputs& roots, const Known& known, const Follows& follows, const Finish& finish) {
  std::vector<std::pair<const StageNode*, int>> stack;
  for (const Input& root : roots) {
    if (root.stage != nullptr && !known(*root.stage)) stack.emplace_back(root.stage, 0);
    while (!stack.empty()) {
      const auto [stage, slot] = stack.back();
      if (slot == length(stage->inputs)) {
        stack.pop_back();
        finish(*stage);
        continue;
      }
      ++stack.back().second;
      const StageNode* next = stage->inputs[slot].stage;
      if (next != nullptr && follows(*stage, slot) && !known(*next)) stack.emplace_back(next, 0);
    }
  }
}

/// The part of `ForwardWork` or `ReverseWork` that does not depend on the mode.
template <class Work>
class CommonWork : public Work {
 public:
  CommonWork(StageMaker& maker, const StageNode& node, const std::vector<Leaf>& slots, bool tables_vary,
             const char* kind)
      : Work(node, {}), maker_(maker), tables_vary_(tables_vary), name_(text({kind, describe_stage(node)})) {
    const auto bounds = slots.end() - (node.ranged() ? 2 : 0);
    this->leaves.slots.assign(slots.begin(), bounds);
    this->leaves.constants = node.constants;
    range_.slots.assign(bounds, slots.end());
  }

  Inputs add(const DerivedStage& derived, const Leaves& operands) override {
    const StageNode& node = this->stage;
    return maker_.add(derived, derived.ranged ? operands + range_ : operands,
                      derived.ranged ? node.tree->grid : maker_.grid_of(node), node.tree->points, name_);
  }

  bool varies(const TreeFacts& tree, const Leaves& of_tree) override {
    constexpr const char* remedy =
        "it must take dual numbers, so write a function as a template over its real numbers and tables, and "
        "a record as a template over its real type";
    bool found = false;
    for (int slot = 0; slot < tree.slots(); ++slot) {
      if (!of_tree.slots[slot].varies()) continue;
      if (tree.culprits[slot] != nullptr) this->refuse(tree.culprits[slot], remedy);
      found = found || tree.taps[slot].counts();
    }
    for (int byte = 0; byte < tree.bytes(); byte += constant_alignment) {
      if (input_at(of_tree, byte) == nullptr) continue;
      const ConstantUse& use = tree.constants[byte / constant_alignment];
      if (use.culprit != nullptr) this->refuse(use.culprit, remedy);
      found = found || use.is_table;
    }
    return found;
  }

 protected:
  ~CommonWork() = default;

  [[nodiscard]] const CompanionedTable* input_at(const Leaves& of_tree, int byte) const {
    return tables_vary_ ? maker_.table_at(of_tree.constants, byte) : nullptr;
  }

  StageMaker& maker_;
  bool tables_vary_;
  std::string name_;
  Leaves range_;
};

}  // namespace fuse::detail
