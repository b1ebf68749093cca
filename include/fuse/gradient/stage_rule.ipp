// The definitions of stage_rule.hpp.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include <fuse/gradient/stage_rule.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE Leaves::Leaves(const Inputs& values) {
  for (const Input& value : values) slots.push_back({value});
}

FUSE_DETAIL_ONCE Leaves Leaves::of_bytes(const void* value, std::size_t size, int padded_size) {
  Leaves leaves;
  leaves.constants.resize(padded_size);
  std::memcpy(leaves.constants.data(), value, size);
  return leaves;
}

FUSE_DETAIL_ONCE Leaves Leaves::take(int slot_count, int bytes) {
  Leaves first;
  first.slots.assign(slots.begin(), slots.begin() + slot_count);
  first.constants.assign(constants.begin(), constants.begin() + bytes);
  slots.erase(slots.begin(), slots.begin() + slot_count);
  constants.erase(constants.begin(), constants.begin() + bytes);
  return first;
}

FUSE_DETAIL_ONCE Leaves Leaves::operator+(const Leaves& more) const {
  Leaves all = *this;
  append(all.slots, more.slots);
  append(all.constants, more.constants);
  return all;
}

FUSE_DETAIL_ONCE Inputs StageWork::outputs(int first, int count) const {
  Inputs values;
  for (int scalar = first; scalar < first + count; ++scalar)
    values.push_back({.stage = &stage, .scalar = scalar});
  return values;
}

FUSE_DETAIL_ONCE void StageWork::refuse(const char* culprit, const char* remedy) const {
  constexpr std::size_t longest = 200;
  const std::string_view words = culprit, before = "Culprit = ";
  const std::size_t start = words.find(before) + before.size();
  const std::string name(words.substr(start, words.rfind(']') - start));
  detail::refuse({"a gradient cannot pass through ", name.substr(0, longest),
                  name.size() > longest ? "..." : "", " in ", describe_stage(stage), "; ", remedy});
}

}  // namespace fuse::detail
