// Finds the arrays that are *active*: they depend on an input, and an output depends on them. The order of
// the statements is ignored, so the answer also holds for any number of passes or steps.
#pragma once

#include <vector>

#include <fuse/gradient/passes/dependence.hpp>

namespace fuse::detail {

/// The arrays that a statement writes, each once.
FUSE_DETAIL_SETUP std::vector<ArrayPointer> targets_of(const StatementNode& root) {
  std::vector<ArrayPointer> targets;
  IndexMap known;
  const auto visit = [&](const auto& self, const StatementNode& node) -> void {
    for (const StatementPointer& child : node.children) self(self, *child);
    if (!node.target) return;
    for (const ArrayPointer& array : node.target->arrays) {
      if (known.insert(array.get())) targets.push_back(array);
    }
  };
  visit(visit, root);
  return targets;
}

FUSE_DETAIL_SETUP std::vector<const ScalarArray*> arrays_of(const std::vector<FieldPointer>& fields) {
  std::vector<const ScalarArray*> arrays;
  for (const FieldPointer& field : fields) {
    for (const ArrayPointer& array : field->arrays) arrays.push_back(array.get());
  }
  return arrays;
}

class Activity {
 public:
  FUSE_DETAIL_SETUP Activity(const DerivativeRequest& request, StageMaker& maker) : maker_(maker) {
    number(this);
    add(*request.work, true);
    std::vector<int> sources{number(this)}, sinks;
    for (const Companioned& input : request.inputs) {
      for (const ScalarArray* array : arrays_of({input.field})) sources.push_back(number(array));
    }
    for (const Companioned& output : request.outputs) {
      for (const ScalarArray* array : arrays_of({output.field})) sinks.push_back(number(array));
    }
    spread(sources, &Node::readers, &Node::varied);
    spread(sinks, &Node::sources, &Node::useful);
  }

  [[nodiscard]] bool is_active(const ScalarArray* array) const {
    const int index = numbers_.find(array);
    return index != none && is_real(array->shape) && nodes_[index].varied && nodes_[index].useful;
  }

  /// Throws if a shortcut that is needed has no derivative. Returns whether it is needed.
  [[nodiscard]] FUSE_DETAIL_SETUP bool needs_shortcut(const StatementNode& node) const {
    bool needed = false;
    for (const ArrayPointer& array : targets_of(node)) needed = needed || is_active(array.get());
    if (needed && node.shortcut->obstacle != nullptr)
      refuse({"a gradient cannot pass through ", node.shortcut->obstacle});
    return needed;
  }

  [[nodiscard]] bool uses(const ScalarArray* array) const { return used_.has(array); }
  [[nodiscard]] bool uses(const CompanionedTable& table) const { return used_.has(table.table.get()); }
  [[nodiscard]] bool writes(const ScalarArray* array) const { return written_.has(array); }

  /// All that the work reads or writes.
  std::vector<const ScalarArray*> arrays;
  bool has_groups = false;

 private:
  /// An array or a stage. This object itself stands for the tables.
  struct Node {
    std::vector<int> sources;
    std::vector<int> readers;
    bool varied = false;
    bool useful = false;
  };

  int number(const void* thing) {
    numbers_.item(nodes_, thing);
    return numbers_.find(thing);
  }

  void link(const void* source, const void* reader) {
    const int from = number(source), to = number(reader);
    nodes_[from].readers.push_back(to);
    nodes_[to].sources.push_back(from);
  }

  void link(Input source, const void* reader) {
    if (is_real(source))
      link(source.stage != nullptr ? static_cast<const void*>(source.stage) : source.array, reader);
  }

  void use(const ScalarArray* array) {
    if (array != nullptr && used_.insert(array)) arrays.push_back(array);
  }

  FUSE_DETAIL_SETUP void add(const StageNode& stage) {
    stages_.insert(&stage);
    has_groups = has_groups || stage.kind.groups != nullptr;
    const StageRule* rule = maker_.rule_of(stage);
    for (int slot = 0; slot < length(stage.inputs); ++slot) {
      const ScalarArray* array = stage.inputs[slot].array;
      use(array);
      if (array != nullptr && array->rows != maker_.grid->rows(array->shape.place))
        maker_.learn_grids(*stage.tree);
      if (depends_on(stage, rule, slot)) link(stage.inputs[slot], &stage);
    }
    if (depends_on_tables(stage, rule, maker_)) link(this, &stage);
    for (int byte = 0; !maker_.tables.empty() && byte < length(stage.constants); byte += constant_alignment) {
      if (const CompanionedTable* table = maker_.table_at(stage.constants, byte))
        used_.insert(table->table.get());
    }
  }

  FUSE_DETAIL_SETUP Inputs add(const Capture& capture) {
    if (!capture) return {};
    Inputs values = capture->all_inputs();
    for (const Input& value : values) use(value.array);
    walk_stages(
        values, [&](const StageNode& stage) { return stages_.has(&stage); },
        [](const StageNode&, int) { return true; }, [&](const StageNode& stage) { add(stage); });
    return values;
  }

  /// The statements within a root do not `count`, since its shortcut takes their place.
  FUSE_DETAIL_SETUP void add(const StatementNode& node, bool counts) {
    const bool is_root = node.shortcut && node.shortcut->find_steps;
    for (const StatementPointer& child : node.children) add(*child, counts && !is_root);
    if (is_root && counts) {
      add(*node.shortcut->find_residuals, true);
      add(*node.shortcut->find_steps, true);
      const auto unknowns = arrays_of(node.shortcut->unknowns), steps = arrays_of(node.shortcut->steps);
      for (int index = 0; index < length(unknowns); ++index) link(steps[index], unknowns[index]);
    }
    for (const Capture* capture : {&node.proceed, &node.point, &node.range}) add(*capture);
    const Inputs values = add(node.value);
    for (int scalar = 0; node.target && scalar < length(values); ++scalar) {
      const ScalarArray* target = node.target->arrays[scalar].get();
      use(target);
      written_.insert(target);
      if (counts) link(values[scalar], target);
    }
  }

  FUSE_DETAIL_SETUP void spread(std::vector<int> pending, std::vector<int> Node::* next, bool Node::* mark) {
    while (!pending.empty()) {
      Node& node = nodes_[take_last(pending)];
      if (!std::exchange(node.*mark, true)) append(pending, node.*next);
    }
  }

  StageMaker& maker_;
  IndexMap numbers_;
  std::vector<Node> nodes_;
  IndexMap stages_;
  IndexMap used_;
  IndexMap written_;
};

}  // namespace fuse::detail
