// The definitions of save_and_load.hpp.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/io/checkpoints/layout.hpp>
#include <fuse/io/checkpoints/save_and_load.hpp>
#include <fuse/io/system_file.hpp>

namespace fuse {

FUSE_DETAIL_ONCE void save_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items) try {
  using namespace detail;
  const HeldExceptions held;
  const CheckpointLayout layout(items, false);
  if (!layout.grid) refuse({"the checkpoint '", path, "' needs at least one field"});
  // A state in which a kernel has failed must not replace a good one.
  on_all_ranks(layout.columns, [&] { layout.grid->failures.wait_and_throw(); });
  std::vector<CheckpointPart> parts = layout.description;
  parts.insert(parts.end(), layout.data.begin(), layout.data.end());
  std::optional<CheckpointWriter> writer;
  on_first_rank(layout.columns, [&] {
    std::vector<CheckpointEntry> entries(parts.size());
    for (std::size_t index = 0; index < parts.size(); ++index) entries[index] = parts[index].entry;
    writer.emplace(path, entries);
  });
  for (const CheckpointPart& part : parts) {
    const CheckpointBlock block = part.fetch();
    on_first_rank(layout.columns, [&] { writer->add(block.data(), block.size()); });
  }
  on_first_rank(layout.columns, [&] { writer->commit(); });
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void load_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items) try {
  using namespace detail;
  const HeldExceptions held;
  const CheckpointLayout layout(items, true);
  std::optional<CheckpointReader> reader;
  on_first_rank(layout.columns, [&] {
    reader.emplace(path);
    for (const auto& part : layout.description)
      check_checkpoint_has(*reader, path, part, "is of another grid");
    for (const CheckpointItem& item : items)
      check_field_order(*reader, path, Access::inside(item).name, Access::inside(item).fields);
    for (const auto& part : layout.data) check_checkpoint_has(*reader, path, part, "does not fit");
    reader->verify();
  });
  for (const CheckpointPart& part : layout.description) {
    const CheckpointBlock ours = part.fetch();
    on_first_rank(layout.columns,
                  [&] { check_same_grid_numbers(path, part, reader->read(part.entry.name), ours); });
  }
  for (const CheckpointPart& part : layout.data) {
    if (!part.store) continue;
    CheckpointBlock block;
    on_first_rank(layout.columns, [&] { block = reader->read(part.entry.name); });
    part.store(std::move(block));
  }
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::set<std::string> checkpoint_items(const std::string& path) try {
  const std::string prefix = "data/";
  std::set<std::string> items;
  for (const std::string& entry : detail::CheckpointReader(path).entry_names()) {
    if (entry.starts_with(prefix) && entry.find('/', prefix.size()) == std::string::npos)
      items.insert(entry.substr(prefix.size()));
  }
  return items;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE CheckpointReservation::CheckpointReservation(const std::string& path) try
    : marker_(std::make_shared<detail::ReplacementFile>(path, ".reserved")) {
  detail::check_replaceable_by_checkpoint(path);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
