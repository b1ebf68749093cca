// Saves states and numbers, so that a run can continue from them bit for bit. It needs no NetCDF.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/fuse.hpp>
#include <fuse/io/checkpoints/grid.hpp>

namespace fuse {
namespace detail {

struct CheckpointContent {
  std::string name;
  std::vector<CheckpointField> fields = {};
  bool terrain = false;
  /// The rest is for a number, which has a form.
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
  CheckpointItem(std::string name, const S& state) : inside_{std::move(name)} {
    detail::add_checkpoint_fields(inside_, state);
  }

  /// A variable, which must outlive the item.
  template <class T>
    requires std::integral<T> || Precision<std::remove_const_t<T>>
  CheckpointItem(std::string name, T* number) : inside_{std::move(name)} {
    const char* family = std::floating_point<T> ? "float" : (std::is_signed_v<T> ? "int" : "uint");
    inside_.form = std::same_as<const T, const bool> ? "bool" : detail::text({family, 8 * sizeof(T)});
    inside_.bytes = sizeof(T);
    inside_.source = number;
    if constexpr (!std::is_const_v<T>) inside_.target = number;
  }

 private:
  friend detail::Access;
  detail::CheckpointContent inside_;
};

namespace detail {

/// What a list of items puts in a checkpoint. It refers to the items.
struct CheckpointPlan {
  /// Null if there are only numbers.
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
      content.form.empty() ? add_state(content, loading) : add_number(content, loading);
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
      for (const auto& plane : field.data->planes) {
        if (loading) plane->check_writable();
      }
    }
    add_state_parts(data, content.name, content.fields);
  }

  void add_number(const CheckpointContent& content, bool loading) {
    const std::string label = text({"'", content.name, "'"});
    if (content.source == nullptr) refuse({"the checkpoint's item ", label, " is a null pointer"});
    if (loading && content.target == nullptr) refuse({"cannot load ", label, " into a constant"});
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
  if (saved->form == part.entry.form && saved->bytes == part.entry.bytes) return;
  refuse({"the checkpoint '", path, "' ", verdict, ": it has \"", saved->form, "\" for ", part.label,
          ", but this run has \"", part.entry.form, "\""});
}

}  // namespace detail

/// Replaces the file in one step, once the new one is on the disk: whatever goes wrong before, the old one
/// stays whole. It is collective, and numbers are the first rank's.
inline void save_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items) {
  using namespace detail;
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

/// Sets the items, which may be fewer than were saved. Nothing changes until the grid, the items and every
/// checksum have been found right. It is collective, unless the items are all numbers.
inline void load_checkpoint(const std::string& path, const std::vector<CheckpointItem>& items) {
  using namespace detail;
  const CheckpointPlan plan(items, true);
  std::optional<CheckpointReader> reader;
  on_first_rank(plan.columns, [&] {
    reader.emplace(path);
    for (const auto& part : plan.description) check_checkpoint_has(*reader, path, part, "is of another grid");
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

}  // namespace fuse
