// The signature of a call, which lists all that its plan depends on. By it a call can tell that it repeats an
// earlier one.
#pragma once

#include <cstdint>
#include <cstring>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/expr/statement_node.hpp>

namespace fuse::detail {

/// Calls with equal entries have the same plan, apart from the constants of their stages. Arrays and stages
/// are numbered as they are met, because a new object may have the address of one that is gone.
class Signature {
 public:
  using Entry = std::uint64_t;

  FUSE_DETAIL_SETUP Signature(const StatementNode& root, const void* stage_table) {
    entries.reserve(256);
    add(stage_table);
    add_grid(*root.grid);
    add_statement(root);
    // The list grows as the inputs of each stage are added.
    for (int index = 0; index < length(stages); ++index) {
      const StageNode& stage = *stages[index];
      add(stage.kind.type);
      add(stage.kind.outputs);
      add(static_cast<int>(stage.reason), stage.tree->points);
      if (const ColumnGroups* groups = stage.kind.groups) {
        add(groups->order);
        add(groups->size, static_cast<unsigned>(groups->places));
      }
      if (stage.tree->grid && stage.tree->grid != root.grid) add_grid(*stage.tree->grid);
      add_inputs(stage.inputs.data(), length(stage.inputs));
    }
  }

  [[nodiscard]] int number_of(const StageNode* stage) { return stage_numbers_.number(stage); }

  std::vector<Entry> entries;
  std::vector<const StageNode*> stages;

 private:
  void add(Entry entry) { entries.push_back(entry); }
  void add(const void* address) { add(Entry{reinterpret_cast<std::uintptr_t>(address)}); }
  void add(unsigned high, unsigned low) { add(Entry{high} << 32 | low); }

  void add_grid(const GridData& grid) {
    add(static_cast<unsigned>(grid.columns.count()), grid.levels.count());
    add(grid.rows(Place::faces), static_cast<unsigned>(grid.real));
  }

  void add_array(const ScalarArray& array) {
    const int known = array_numbers_.count();
    const int number = array_numbers_.number(&array);
    add(~0U, number);
    if (number < known) return;
    const ArrayShape& shape = array.shape;
    add(array.buffer.data());
    add(array.rows << 8 | static_cast<int>(shape.type) << 4 | static_cast<int>(shape.place) << 2 |
            int{shape.profile} << 1 | int{shape.local},
        shape.points);
    if (!array.is_view) return;
    add(~1U, length(array.view));
    for (const ViewPart& part : array.view) {
      Entry fields[sizeof part / sizeof(Entry)];
      std::memcpy(fields, &part, sizeof part);
      for (const Entry field : fields) add(field);
    }
  }

  void add_inputs(const Input* inputs, int count) {
    add(~2U, count);
    for (const Input* input = inputs; input != inputs + count; ++input) {
      if (input->array != nullptr) {
        add_array(*input->array);
        continue;
      }
      const int number = number_of(input->stage);
      if (number == length(stages)) stages.push_back(input->stage);
      add(number, input->scalar);
    }
  }

  FUSE_DETAIL_SETUP void add_capture(const CaptureNode& capture) {
    add_inputs(capture.inputs(), capture.input_count);
    add(~3U, capture.part_count);
    for (int part = 0; part < capture.part_count; ++part) add_capture(*capture.parts()[part]);
  }

  FUSE_DETAIL_SETUP void add_statement(const StatementNode& node) {
    const bool own_range = node.target && node.target->own_range == node.range.object();
    add(static_cast<unsigned>(node.kind) << 4 | (node.proceed ? 4 : 0) | (node.range ? 2 : 0) |
            (own_range ? 1 : 0),
        length(node.children));
    for (const Capture* capture : {&node.value, &node.proceed, &node.point, &node.range}) {
      if (*capture) add_capture(**capture);
    }
    if (node.target) {
      for (const auto& array : node.target->arrays) add_array(*array);
      // The name is part of the signature because a profiler shows it.
      Entry name = 0;
      for (const char letter : node.target->front().name) name = name * 131 + static_cast<Entry>(letter);
      add(name);
    }
    for (const StatementPointer& child : node.children) add_statement(*child);
  }

  IndexMap array_numbers_;
  IndexMap stage_numbers_;
};

}  // namespace fuse::detail
