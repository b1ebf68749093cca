// Saves and checks the names of a state's fields. Loading matches fields by their order, and the names show
// whether that order has changed.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <fuse/io/checkpoints/fields.hpp>

namespace fuse::detail {

/// The name that the user gave to a field. The result is empty for a name that fuse made up, such as "field
/// 7", since its number can differ from run to run.
inline std::string given_name_of(const CheckpointField& field) {
  const std::string& name = field.data->front().name;
  const std::string joined = "+" + name, mark = "+field ";
  for (std::size_t at = joined.find(mark); at != std::string::npos; at = joined.find(mark, at + 1)) {
    const char next = joined[at + mark.size()];
    if (next >= '0' && next <= '9') return {};
  }
  return name;
}

inline std::string field_name_entry(const std::string& state, std::size_t index) {
  return text({"names/", state, "/", index});
}

inline void add_name_parts(std::vector<CheckpointPart>& parts, const std::string& state,
                           const std::vector<CheckpointField>& fields) {
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const std::string name = given_name_of(fields[index]);
    parts.push_back({{field_name_entry(state, index), checkpoint_text_form, name.size()}, {}, [name] {
                       return block_of_text(name);
                     }});
  }
}

/// Refuses a state in which a saved name has moved from one field to another. Other changes of name are
/// allowed.
inline void check_field_order(const CheckpointReader& reader, const std::string& path,
                              const std::string& state, const std::vector<CheckpointField>& fields) {
  std::map<std::string, std::size_t> lost, gained;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const std::string entry = field_name_entry(state, index);
    if (reader.find(entry) == nullptr) return;
    const std::string saved = text_of_block(reader.read(entry)), ours = given_name_of(fields[index]);
    if (saved == ours) continue;
    lost.emplace(saved, index);
    gained.emplace(ours, index);
  }
  for (const auto& [name, index] : gained) {
    if (name.empty() || !lost.contains(name)) continue;
    refuse({"the checkpoint '", path, "' has the fields of '", state, "' in another order: '", name,
            "' is field ", lost.at(name), " there, but field ", index, " in this run"});
  }
}

}  // namespace fuse::detail
