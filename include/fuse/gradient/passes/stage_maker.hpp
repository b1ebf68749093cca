// Makes the stages, variables and statements of a derivative, and keeps them alive.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <memory>
#include <string>
#include <typeindex>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fuse/core/index_map.hpp>
#include <fuse/gradient/request.hpp>
#include <fuse/grid/storage/host_array.hpp>

namespace fuse::detail {

using ArrayPointer = std::shared_ptr<const ScalarArray>;

inline bool is_real(const ArrayShape& shape) { return shape.type != ScalarType::int32; }
inline bool exists(Input input) { return input.array != nullptr || input.stage != nullptr; }
inline bool is_same(Input a, Input b) {
  return a.array == b.array && a.stage == b.stage && a.scalar == b.scalar;
}

inline Inputs outputs_of(const StageNode& stage) {
  Inputs outputs;
  for (int scalar = 0; scalar < length(*stage.kind.outputs); ++scalar)
    outputs.push_back({.stage = &stage, .scalar = scalar});
  return outputs;
}

inline Inputs values_of(const Leaves& leaves) {
  Inputs values;
  for (const Leaf& leaf : leaves.slots) values.push_back(leaf.value);
  return values;
}

/// The points of one scalar in each column, and the stored grid whose levels those are.
struct Extent {
  ArrayShape shape;
  GridPointer grid;

  [[nodiscard]] int rows() const { return grid->rows(shape.place); }
  [[nodiscard]] bool equals(const Extent& other) const {
    return shape == other.shape && rows() == other.rows();
  }
};

class StageMaker {
 public:
  FUSE_DETAIL_SETUP StageMaker(const DerivativeRequest& request, const RuleTable& table)
      : grid(request.work->grid), tables(request.tables), helpers_(table.helpers), grids_{grid} {
    kept_->request = request;
    for (const StageRule& rule : table.rules) rules_[*rule.type] = &rule;
    for (const Companioned& input : request.inputs) grids_.push_back(stored_grid(input.field->grid));
  }

  /// The grid of the call.
  const GridPointer grid;
  const std::vector<CompanionedTable>& tables;

  /// This is null if the type has no rule.
  [[nodiscard]] const StageRule* rule_of(const StageNode& stage) const {
    const auto found = rules_.find(*stage.kind.type);
    return found == rules_.end() ? nullptr : found->second;
  }

  /// The input whose view lies at a byte of some constants, or null.
  [[nodiscard]] const CompanionedTable* table_at(const std::vector<std::byte>& constants, int byte) const {
    const std::byte* address = nullptr;
    std::memcpy(static_cast<void*>(&address), &constants[byte], sizeof address);
    const auto found = std::ranges::find(
        tables, address, [](const CompanionedTable& input) { return input.table->values.data(); });
    return found == tables.end() ? nullptr : &*found;
  }

  /// An array does not know its grid, so those with other levels are looked for among the captures.
  FUSE_DETAIL_SETUP void learn_grids(const CaptureNode& capture) {
    if (capture.grid && std::ranges::find(grids_, stored_grid(capture.grid)) == grids_.end())
      grids_.push_back(stored_grid(capture.grid));
    for (int part = 0; part < capture.part_count; ++part) learn_grids(*capture.parts()[part]);
  }

  [[nodiscard]] const GridPointer& grid_of(const StageNode& stage) const {
    return stage.tree->grid && !stage.tree->grid->overlay.device_only ? stored_grid(stage.tree->grid) : grid;
  }

  /// For a profile, this is the extent that it has once each column holds a copy.
  [[nodiscard]] FUSE_DETAIL_SETUP Extent extent_of(Input value) const {
    if (value.stage != nullptr) {
      const ArrayShape shape = (*value.stage->kind.outputs)[value.scalar];
      return {{.type = shape.type,
               .place = shape.place,
               .points = shape.points == 0 ? 0 : value.stage->tree->points},
              grid_of(*value.stage)};
    }
    const ArrayShape& shape = value.array->shape;
    for (const GridPointer& known : grids_) {
      if (known->rows(shape.place) == value.array->rows)
        return {{.type = shape.type, .place = shape.place, .points = shape.points}, known};
    }
    refuse({"a gradient cannot tell which grid '", value.array->name,
            "' lies on; pass it to lazy after a product with 1"});
  }

  FUSE_DETAIL_SETUP Inputs add(const DerivedStage& derived, const Leaves& leaves, const GridPointer& on,
                               int points, std::string name) {
    StageNode& stage = kept_->stages.emplace_back();
    stage.kind = derived.kind;
    stage.name = std::move(name);
    stage.inputs = values_of(leaves);
    stage.constants = leaves.constants;
    CaptureNode& tree = CaptureNode::make(on, 0, 0, 0, true);
    tree.points = derived.width > 1 ? points : 0;
    tree.cost = derived.kind.cost;
    stage.tree = Capture(&tree);
    return outputs_of(stage);
  }

  /// The same stage on other inputs. Equal ones are one object, which the planner then computes once.
  FUSE_DETAIL_SETUP const StageNode& on_inputs(const StageNode& original, const Inputs& inputs) {
    const bool increments = original.reason == StageReason::increment;
    if (!increments && std::ranges::equal(original.inputs, inputs, is_same)) return original;
    Key hash(&original);
    for (const Input& input : inputs)
      hash.mix(reinterpret_cast<std::uintptr_t>(input.array) + reinterpret_cast<std::uintptr_t>(input.stage) +
               input.scalar);
    int& number = clones_.entry_that(hash, [&](int known) {
      return cloned_[known].first == &original &&
             std::ranges::equal(cloned_[known].second->inputs, inputs, is_same);
    });
    if (number != none) return *cloned_[number].second;
    StageNode& stage = kept_->stages.emplace_back();
    stage.kind = original.kind;
    stage.reason = increments ? StageReason::statement : original.reason;
    stage.name = original.name;
    stage.inputs = inputs;
    stage.constants = original.constants;
    stage.tree = original.tree;
    number = length(cloned_);
    cloned_.emplace_back(&original, &stage);
    return stage;
  }

  /// Makes the stage that was added last read the latest values of its first inputs, as `+=` does.
  void make_last_an_increment(const std::string& target) {
    kept_->stages.back().reason = StageReason::increment;
    kept_->stages.back().name = target;
  }

  FUSE_DETAIL_SETUP Inputs help(Helper helper, const Extent& extent, const Leaves& leaves, const char* name) {
    ArrayShape shape = extent.shape;
    shape.points = std::min(shape.points, 1);
    const auto found = std::ranges::find_if(
        helpers_, [&](const HelperStage& known) { return known.helper == helper && known.shape == shape; });
    if (found == helpers_.end()) refuse({"a gradient cannot hold values of this precision: ", name});
    return add(*found->stage, leaves, extent.grid, extent.shape.points, name);
  }

  FUSE_DETAIL_SETUP Input constant(const Extent& extent, int value) {
    for (const KnownConstant& known : constants_) {
      if (known.value == value && known.extent.equals(extent)) return known.stage;
    }
    const Leaves number = extent.shape.type == ScalarType::float64 ? Leaves::constant<double>(value)
                          : extent.shape.type == ScalarType::float32
                              ? Leaves::constant(static_cast<float>(value))
                              : Leaves::constant(value);
    constants_.push_back({extent, value, help(Helper::constant, extent, number, "a constant")[0]});
    return constants_.back().stage;
  }

  /// Zeros that can take the place of `value` in a slot.
  FUSE_DETAIL_SETUP Input zero_like(Input value) {
    const Extent extent = extent_of(value);
    if (value.array == nullptr || !value.array->shape.profile) return constant(extent, 0);
    for (const ScalarArray* known : zero_profiles_) {
      if (known->shape == value.array->shape && known->rows == value.array->rows) return {known};
    }
    zero_profiles_.push_back(keep(extent.grid->make_array(value.array->shape, "zero")));
    return {zero_profiles_.back()};
  }

  /// A local variable. One with an extra axis does not fit in a kernel, and so gets memory.
  FUSE_DETAIL_SETUP const ScalarArray* variable(ArrayShape shape, const std::string& name) {
    shape.profile = false;
    shape.local = shape.points == 0;
    const ScalarArray* array = keep(grid->make_array(shape, name));
    variables_.insert(array);
    return array;
  }

  [[nodiscard]] bool is_variable(const ScalarArray* array) const { return variables_.has(array); }

  FUSE_DETAIL_SETUP Input column_numbers() {
    if (column_numbers_ != nullptr) return {column_numbers_};
    column_numbers_ = keep(grid->make_array({ScalarType::int32, Place::surface}, "number[column]"));
    HostArray host(*column_numbers_);
    for (int column = 0; column < column_numbers_->columns; ++column) host.set(column, 0, column);
    host.upload(*grid);
    return {column_numbers_};
  }

  std::byte* memory(std::size_t bytes) { return kept_->buffers.emplace_back(grid->runtime(), bytes).data(); }

  /// The capture keeps alive all that this object has made, and the whole request.
  [[nodiscard]] FUSE_DETAIL_SETUP Capture capture(const Inputs& values) const {
    CaptureNode& node = CaptureNode::make(grid, length(values), 0, 0, true);
    node.owner = kept_;
    std::ranges::copy(values, node.inputs());
    return Capture(&node);
  }

  /// `range` is empty, or bounds the levels that are assigned. `owns_range` is as in `FieldData`.
  [[nodiscard]] FUSE_DETAIL_SETUP StatementPointer assign(const ScalarArray* target, Input value,
                                                          const Inputs& range = {},
                                                          bool owns_range = false) const {
    auto node = std::make_shared<StatementNode>();
    node->kind = StatementNode::Kind::assign;
    node->grid = grid;
    node->value = capture({value});
    if (!range.empty()) node->range = capture(range);
    node->target = std::make_shared<FieldData>(FieldData{grid,
                                                         {ArrayPointer(kept_, target)},
                                                         !is_variable(target),
                                                         owns_range ? node->range.object() : nullptr});
    return node;
  }

 private:
  struct Kept {
    DerivativeRequest request;
    std::deque<StageNode> stages;
    std::vector<ArrayPointer> arrays;
    std::vector<Buffer> buffers;
  };

  struct KnownConstant {
    Extent extent;
    int value;
    Input stage;
  };

  const ScalarArray* keep(ArrayPointer array) { return kept_->arrays.emplace_back(std::move(array)).get(); }

  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
  std::unordered_map<std::type_index, const StageRule*> rules_;
  const std::vector<HelperStage>& helpers_;
  std::vector<GridPointer> grids_;
  IndexMap clones_;
  std::vector<std::pair<const StageNode*, const StageNode*>> cloned_;
  std::vector<KnownConstant> constants_;
  std::vector<const ScalarArray*> zero_profiles_;
  IndexMap variables_;
  const ScalarArray* column_numbers_ = nullptr;
};

}  // namespace fuse::detail
