// The values of expressions in reverse mode, where no array is ever overwritten.
//
// An assignment only changes which value an array stands for. Each stage is copied onto the values that its
// arrays have at that time, so the way back can name any of them, and the planner keeps it until then.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fuse/gradient/passes/reverse_stage.hpp>

namespace fuse::detail {

/// The two have the meaning that they have in plan/passes/step_builder.hpp.
struct ArrayValues {
  Leaf visible;
  Leaf latest;
};

/// All that decides the value of an expression. An array that is not listed holds what is in memory.
struct Scope {
  std::unordered_map<const ScalarArray*, ArrayValues> arrays;
  /// Whether stages are recorded for the way back. If not, nothing varies.
  bool records = true;
  bool tables_vary = true;

  ArrayValues& operator[](const ScalarArray* array) {
    return arrays.try_emplace(array, ArrayValues{{{array}}, {{array}}}).first->second;
  }
};

class PureValues {
 public:
  PureValues(StageMaker& maker, OpenBlocks& blocks) : maker_(maker), blocks_(blocks) {}

  /// The caller may change it, up to the next call of `evaluate`.
  Scope& scope() {
    for (Results& results : results_) results = {};
    return scope_;
  }

  [[nodiscard]] bool records() const { return scope_.records; }

  /// No statement reads this, unless it increments the array.
  Leaf& latest(const ScalarArray* array) { return scope_[array].latest; }

  FUSE_DETAIL_SETUP std::vector<Leaf> evaluate(const Capture& capture) {
    if (!capture) return {};
    const Inputs roots = capture->all_inputs();
    // An increment is computed anew each time.
    for (const Input& root : roots) {
      if (root.stage != nullptr && root.stage->reason == StageReason::increment)
        results_[0].erase(root.stage);
    }
    compute(roots, false);
    return leaves_of(roots, 0, false);
  }

  Inputs values_of(const Capture& capture) {
    Inputs values;
    for (const Leaf& leaf : evaluate(capture)) values.push_back(leaf.value);
    return values;
  }

 private:
  struct Result {
    const StageNode* stage;
    int first_variable;
  };
  using Results = std::unordered_map<const StageNode*, Result>;

  /// A stage that waits for the way back.
  struct Recorded {
    std::vector<int> variables;
    bool by_tables;
    int depth;
    int first_variable;
  };

  /// A stage that reads other columns runs in all of them whatever the mask, and so do the stages that it
  /// reads. These are therefore recorded in the `outermost` block.
  FUSE_DETAIL_SETUP void compute(const Inputs& roots, bool outermost) {
    Results& results = results_[outermost];
    const auto known = [&](const StageNode& stage) {
      if (stage.kind.groups != nullptr && !outermost && blocks_.depth() > 0) {
        compute({{.stage = &stage}}, true);
        results.insert({&stage, results_[1].at(&stage)});
      }
      return results.contains(&stage);
    };
    walk_stages(
        roots, known, [](const StageNode&, int) { return true; },
        [&](const StageNode& stage) { results[&stage] = copy(stage, outermost); });
  }

  FUSE_DETAIL_SETUP std::vector<Leaf> leaves_of(const Inputs& inputs, int targets, bool outermost) {
    std::vector<Leaf> leaves;
    for (const Input& input : inputs) {
      if (input.stage != nullptr) {
        const auto [stage, first] = results_[outermost].at(input.stage);
        leaves.push_back({.value = {.stage = stage, .scalar = input.scalar},
                          .variable = first != none && is_real(input) ? first + input.scalar : none});
      } else if (const auto found = scope_.arrays.find(input.array); found != scope_.arrays.end()) {
        leaves.push_back(length(leaves) < targets ? found->second.latest : found->second.visible);
      } else {
        leaves.push_back({input});
      }
      if (!scope_.records) leaves.back().variable = none;
    }
    return leaves;
  }

  FUSE_DETAIL_SETUP Result copy(const StageNode& original, bool outermost) {
    const int outputs = length(*original.kind.outputs);
    std::vector<Leaf> slots =
        leaves_of(original.inputs, original.reason == StageReason::increment ? outputs : 0, outermost);
    const StageRule* rule = maker_.rule_of(original);
    Recorded record{{},
                    scope_.records && scope_.tables_vary && depends_on_tables(original, rule, maker_),
                    outermost ? 0 : blocks_.depth(),
                    none};
    Inputs inputs;
    for (int slot = 0; slot < length(slots); ++slot) {
      if (!depends_on(original, rule, slot)) slots[slot].variable = none;
      inputs.push_back(slots[slot].value);
      record.variables.push_back(slots[slot].variable);
    }
    const StageNode& stage = maker_.on_inputs(original, inputs);
    if (!record.by_tables && std::ranges::none_of(slots, &Leaf::varies)) return {&stage, none};
    for (const Recorded& known : recorded_[&stage]) {
      if (known.variables == record.variables && known.by_tables == record.by_tables &&
          known.depth <= record.depth)
        return {&stage, known.first_variable};
    }
    for (const Input& output : outputs_of(stage))
      record.first_variable = blocks_.new_variable(output) - output.scalar;
    recorded_[&stage].push_back(record);
    blocks_.record(record.depth, [this, &stage, slots, by_tables = record.by_tables,
                                  first = record.first_variable] {
      std::erase_if(recorded_[&stage], [&](const Recorded& known) { return known.first_variable == first; });
      ReverseStage work(maker_, blocks_, stage, slots, by_tables, first);
      if (work.is_needed()) rule_for(stage, maker_).reverse(work);
    });
    return {&stage, record.first_variable};
  }

  StageMaker& maker_;
  OpenBlocks& blocks_;
  Scope scope_;
  /// By the original stage: for the current block, and for the outermost one.
  Results results_[2];
  std::unordered_map<const StageNode*, std::vector<Recorded>> recorded_;
};

}  // namespace fuse::detail
