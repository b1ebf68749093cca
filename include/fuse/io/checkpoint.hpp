// Saves states, numbers and texts, so that a run can continue from them bit for bit. It needs no NetCDF.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstring>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/fuse.hpp>
#include <fuse/io/checkpoints/grid.hpp>
#include <fuse/io/checkpoints/names.hpp>

namespace fuse {
namespace detail {

struct CheckpointContent {
  std::string name;
  std::vector<CheckpointField> fields = {};
  bool terrain = false;
  /// The rest is for a variable, which has a form.
  std::string form = {};
  std::size_t bytes = 0;
  const void* source = nullptr;
  void* target = nullptr;
};

template <class V>
std::string checkpoint_kind() {
  if constexpr (is_vector<V>) {
    const char* const bases[] = {"covariant", "contravariant", "physical"};
    return text({bases[static_cast<int>(V::basis)], V::first == 1 ? "12" : "", V::size == 2 ? "" : "3"});
  } else {
    return Scalar<V> ? "scalar" : "record";
  }
}

/// In the order of declaration, which the format relies on. `map_state` leaves the order to the compiler.
template <class S>
void add_checkpoint_fields(CheckpointContent& content, const S& state) {
  if constexpr (is_list<S>) {
    for (const auto& member : state) add_checkpoint_fields(content, member);
  } else if constexpr (StateStruct<S>) {
    unpack(members_of(state),
           [&](const auto&... members) { (add_checkpoint_fields(content, members), ...); });
  } else {
    static_assert(is_field<S>, "fuse: a checkpoint holds fields; materialize makes them from expressions");
    content.fields.push_back({Access::inside(state), checkpoint_kind<typename S::Value>()});
    content.terrain = is_stored_as<typename S::Grid, Terrain>;
  }
}

}  // namespace detail

/// One named thing in a checkpoint, as in `{"Y", Y}` or `{"step", &step}`. A list of them serves both to save
/// and to load.
class CheckpointItem {
 public:
  /// A field, or a state of fields. The item shares their memory.
  template <State S>
  CheckpointItem(std::string name, const S& state) try : inside_{std::move(name)} {
    detail::add_checkpoint_fields(inside_, state);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// A variable, which must outlive the item.
  template <class T>
    requires std::integral<T> || Precision<std::remove_const_t<T>>
  CheckpointItem(std::string name, T* number) try : inside_{std::move(name)} {
    const char* family = std::floating_point<T> ? "float" : (std::is_signed_v<T> ? "int" : "uint");
    inside_.form = std::same_as<const T, const bool> ? "bool" : detail::text({family, 8 * sizeof(T)});
    inside_.bytes = sizeof(T);
    inside_.source = number;
    if constexpr (!std::is_const_v<T>) inside_.target = number;
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// A string of any length and content, which must outlive the item.
  template <class T>
    requires std::same_as<const T, const std::string>
  CheckpointItem(std::string name, T* words) try : inside_{std::move(name)} {
    inside_.form = detail::checkpoint_text_form;
    inside_.source = words;
    if constexpr (!std::is_const_v<T>) inside_.target = words;
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

 private:
  friend detail::Access;
  detail::CheckpointContent inside_;
};

namespace detail {

/// What a list of items puts in a checkpoint. It refers to the items.
struct CheckpointPlan {
  /// Null if there are only variables.
  GridPointer grid;
  Columns columns{0};
  std::vector<CheckpointPart> description;
  std::vector<CheckpointPart> data;

  CheckpointPlan(const std::vector<CheckpointItem>& items, bool loading) {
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

inline void check_checkpoint_has(const CheckpointReader& reader, const std::string& path,
                                 const CheckpointPart& part, const char* verdict) {
  const CheckpointEntry* saved = reader.find(part.entry.name);
  if (saved == nullptr) refuse({"the checkpoint '", path, "' does not hold ", part.label});
  const bool fits = saved->bytes == part.entry.bytes || saved->form == checkpoint_text_form;
  if (saved->form == part.entry.form && fits) return;
  refuse({"the checkpoint '", path, "' ", verdict, ": it has \"", saved->form, "\" for ", part.label,
          ", but this run has \"", part.entry.form, "\""});
}

}  // namespace detail

/// Replaces the file in one step, once the new one is on the disk: whatever goes wrong before, the old one
/// stays whole. A file that is not a checkpoint is refused. It is collective, and variables are the first
/// rank's.
inline void save_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items) try {
  using namespace detail;
  const HeldExceptions held;
  const CheckpointPlan plan(items, false);
  if (!plan.grid) refuse({"the checkpoint '", path, "' needs at least one field"});
  // A state in which a kernel has failed must not replace a good one.
  on_all_ranks(plan.columns, [&] { plan.grid->failures.wait_and_throw(); });
  std::vector<CheckpointPart> parts = plan.description;
  parts.insert(parts.end(), plan.data.begin(), plan.data.end());
  std::optional<CheckpointWriter> writer;
  on_first_rank(plan.columns, [&] {
    std::vector<CheckpointEntry> entries(parts.size());
    for (std::size_t index = 0; index < parts.size(); ++index) entries[index] = parts[index].entry;
    writer.emplace(path, entries);
  });
  for (const CheckpointPart& part : parts) {
    const CheckpointBlock block = part.fetch();
    on_first_rank(plan.columns, [&] { writer->add(block.data(), block.size()); });
  }
  on_first_rank(plan.columns, [&] { writer->commit(); });
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Sets the items, which may be fewer than were saved. Nothing changes until the grid, the items and every
/// checksum have been found right. It is collective, unless the items are all variables.
inline void load_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items) try {
  using namespace detail;
  const HeldExceptions held;
  const CheckpointPlan plan(items, true);
  std::optional<CheckpointReader> reader;
  on_first_rank(plan.columns, [&] {
    reader.emplace(path);
    for (const auto& part : plan.description) check_checkpoint_has(*reader, path, part, "is of another grid");
    for (const CheckpointItem& item : items)
      check_field_order(*reader, path, Access::inside(item).name, Access::inside(item).fields);
    for (const auto& part : plan.data) check_checkpoint_has(*reader, path, part, "does not fit");
    reader->verify();
  });
  for (const CheckpointPart& part : plan.description) {
    const CheckpointBlock ours = part.fetch();
    on_first_rank(plan.columns,
                  [&] { check_same_grid_numbers(path, part, reader->read(part.entry.name), ours); });
  }
  for (const CheckpointPart& part : plan.data) {
    if (!part.store) continue;
    CheckpointBlock block;
    on_first_rank(plan.columns, [&] { block = reader->read(part.entry.name); });
    part.store(std::move(block));
  }
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// The names of the items that a checkpoint holds. It is not collective.
[[nodiscard]] inline std::set<std::string> checkpoint_items(const std::string& path) try {
  const std::string prefix = "data/";
  std::set<std::string> items;
  for (const std::string& entry : detail::CheckpointReader(path).entry_names()) {
    if (entry.starts_with(prefix) && entry.find('/', prefix.size()) == std::string::npos)
      items.insert(entry.substr(prefix.size()));
  }
  return items;
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Finds out at the start of a run whether it can save to a path, and keeps other runs from reserving that
/// path while it lives. It leaves a checkpoint that is there alone. One rank makes it.
class CheckpointReservation {
 public:
  explicit CheckpointReservation(const std::string& path) try
      : marker_(std::make_unique<detail::ReplacementFile>(path, ".reserved")) {
    detail::check_replaceable_by_checkpoint(path);
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

 private:
  /// Each save is a new file, so the lock is on a file beside it, which is never committed.
  std::unique_ptr<detail::ReplacementFile> marker_;
};

}  // namespace fuse
