// Turns a list of items into the entries of a checkpoint, and checks that a file has those entries.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <set>
#include <string>
#include <vector>

#include <fuse/grid/shares/gather.hpp>
#include <fuse/io/checkpoints/grid.hpp>
#include <fuse/io/checkpoints/item.hpp>
#include <fuse/io/checkpoints/names.hpp>

namespace fuse::detail {

/// The entries that a list of items puts in a checkpoint. The items must outlive it.
struct CheckpointLayout {
  /// The grid of the fields, or null if the items are all numbers and texts.
  GridPointer grid;
  Columns columns{0};
  /// The entries that describe the grid, and those that hold the items.
  std::vector<CheckpointPart> description;
  std::vector<CheckpointPart> data;

  CheckpointLayout(const std::vector<CheckpointItem>& items, bool loading) {
    std::set<std::string> names;
    for (const CheckpointItem& item : items) {
      const CheckpointContent& content = Access::inside(item);
      const std::string& name = content.name;
      if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == '/'; }))
        refuse({"a name in a checkpoint cannot be empty or hold '/' or a control character, but got '", name,
                "'"});
      if (!names.insert(name).second) refuse({"two items of a checkpoint are named '", name, "'"});
      content.form.empty() ? add_state(content, loading) : add_variable(content, loading);
    }
  }

 private:
  void add_state(const CheckpointContent& content, bool loading) {
    for (const CheckpointField& field : content.fields) {
      if (!grid) {
        grid = stored_grid(field.data->grid);
        columns = grid->columns;
        description = grid_parts(*grid, content.terrain);
      }
      if (stored_grid(field.data->grid) != grid)
        refuse({"a checkpoint holds the fields of one grid, but '", content.name, "' has one of another"});
      for (const auto& array : field.data->arrays) {
        if (loading) array->check_writable();
      }
    }
    add_state_parts(data, content.name, content.fields);
    if (!loading) add_name_parts(data, content.name, content.fields);
  }

  void add_variable(const CheckpointContent& content, bool loading) {
    const std::string label = text({"'", content.name, "'"});
    if (content.source == nullptr) refuse({"the checkpoint's item ", label, " is a null pointer"});
    if (loading && content.target == nullptr) refuse({"cannot load ", label, " into a constant"});
    content.form == checkpoint_text_form ? add_text(content, label) : add_number(content, label);
  }

  void add_text(const CheckpointContent& content, const std::string& label) {
    const auto* words = static_cast<const std::string*>(content.source);
    data.push_back({{"data/" + content.name, content.form, words->size()},
                    label,
                    [words] { return block_of_text(*words); },
                    [this, &content](CheckpointBlock block) {
                      std::size_t length = block.size();
                      broadcast_bytes(columns, &length, sizeof length);
                      on_all_ranks(columns, [&] { block.resize(length); });
                      broadcast_bytes(columns, block.data(), length);
                      *static_cast<std::string*>(content.target) = text_of_block(block);
                    }});
  }

  void add_number(const CheckpointContent& content, const std::string& label) {
    const auto* first = static_cast<const std::byte*>(content.source);
    data.push_back({{"data/" + content.name, content.form, content.bytes},
                    label,
                    [first, &content] { return CheckpointBlock(first, first + content.bytes); },
                    [this, &content](CheckpointBlock block) {
                      block.resize(content.bytes);
                      broadcast_bytes(columns, block.data(), block.size());
                      std::memcpy(content.target, block.data(), block.size());
                    }});
  }
};

/// Refuses a file that lacks the part's entry or has it in another form. `verdict` says in the message what
/// another form means, such as "is of another grid".
inline void check_checkpoint_has(const CheckpointReader& reader, const std::string& path,
                                 const CheckpointPart& part, const char* verdict) {
  const CheckpointEntry* saved = reader.find(part.entry.name);
  if (saved == nullptr) refuse({"the checkpoint '", path, "' does not hold ", part.label});
  const bool fits = saved->bytes == part.entry.bytes || saved->form == checkpoint_text_form;
  if (saved->form == part.entry.form && fits) return;
  refuse({"the checkpoint '", path, "' ", verdict, ": it has \"", saved->form, "\" for ", part.label,
          ", but this run has \"", part.entry.form, "\""});
}

}  // namespace fuse::detail
