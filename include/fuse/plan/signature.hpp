// The signature of a call, which lists all that its plan depends on. By it a call can tell that it repeats an
// earlier one.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/core/options.hpp>
#include <fuse/expr/statement_node.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// Calls with equal entries have the same plan, apart from the constants of their stages. Arrays and stages
/// are numbered as they are met, because a new object may have the address of one that is gone.
///
/// A GPU's launch holds the arrays' addresses, and so these are part of its signature. For the CPU only their
/// layouts are.
class Signature {
 public:
  using Entry = std::uint64_t;

  FUSE_DETAIL_SETUP Signature(const StatementNode& root, const void* stage_table, const Options& options)
      : with_addresses_(root.grid->device.is_gpu()) {
    entries.reserve(256);
    arrays.reserve(32);
    stages.reserve(32);
    add(stage_table);
    add(static_cast<unsigned>(wanted_mapping(options)) << 8 | static_cast<unsigned>(wanted_engine(options)),
        poisons_scratch() ? 1 : 0);
    add_grid(*root.grid);
    // The size of the whole grid decides which engine a GPU uses.
    if (with_addresses_) add(static_cast<Entry>(root.grid->columns.whole().count()));
    add_statement(root);
    // The list grows as the inputs of each stage are added.
    for (int index = 0; index < length(stages); ++index) {
      const StageNode& stage = *stages[index];
      add(stage.kind.type);
      add(stage.kind.outputs);
      if (stage.kind.failure != nullptr) add_text(stage.kind.failure);
      add(static_cast<int>(stage.reason), stage.tree->points);
      if (const ColumnGroups* groups = stage.kind.groups) {
        add(groups->order);
        add(groups->size, static_cast<unsigned>(groups->places));
        // A generated kernel gives derivatives with equal tables one argument, so it suits no other tables.
        if (with_addresses_ && !stage.constants.empty())
          add_text({reinterpret_cast<const char*>(stage.constants.data()), stage.constants.size()});
      }
      if (stage.tree->grid && stage.tree->grid != root.grid) add_grid(*stage.tree->grid);
      add_inputs(stage.inputs.data(), length(stage.inputs));
    }
  }

  [[nodiscard]] int number_of(const StageNode* stage) { return stage_numbers_.number(stage); }
  [[nodiscard]] int number_of(const ScalarArray* array) const { return array_numbers_.find(array); }

  std::vector<Entry> entries;
  std::vector<const StageNode*> stages;
  std::vector<ArrayUse> arrays;

 private:
  void add(Entry entry) { entries.push_back(entry); }
  void add(const void* address) { add(Entry{reinterpret_cast<std::uintptr_t>(address)}); }
  void add(unsigned high, unsigned low) { add(Entry{high} << 32 | low); }

  void add_text(std::string_view words) {
    add(Entry{words.size()});
    const std::size_t start = entries.size();
    entries.resize(start + words.size() / sizeof(Entry) + 1);
    std::memcpy(&entries[start], words.data(), words.size());
  }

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
    arrays.push_back({&array, false});
    add(with_addresses_ ? array.buffer.data() : nullptr);
    add(array.column_bytes, static_cast<unsigned>(array.columns));
    add(array.rows << 8 | static_cast<int>(shape.type) << 4 | static_cast<int>(shape.place) << 2 |
            int{shape.profile} << 1 | int{shape.local},
        shape.points);
    if (!array.is_view) return;
    add(~1U, length(array.view));
    for (ViewPart part : array.view) {
      if (!with_addresses_) part.memory.start = nullptr;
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
    if (node.kind == StatementNode::Kind::require) {
      add(node.undefined_bottom, node.undefined_top);
      add_text(node.message);
    }
    if (node.target) {
      for (const auto& array : node.target->arrays) {
        add_array(*array);
        arrays[number_of(array.get())].written = true;
      }
      // A GPU's profiler shows the name.
      if (with_addresses_) add_text(node.target->front().name);
    }
    for (const StatementPointer& child : node.children) add_statement(*child);
  }

  bool with_addresses_;
  IndexMap array_numbers_;
  IndexMap stage_numbers_;
};

}  // namespace fuse::detail
