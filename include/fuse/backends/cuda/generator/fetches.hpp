// Decides when a generated kernel reads each array, or that its stages read the array where it lies.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/domain.hpp>
#include <fuse/backends/cuda/generator/tuning.hpp>

namespace fuse::detail::generator {

class Fetches {
 public:
  /// Moves the fetches of `outline`. Returns for each value the array that serves as its slot, or `none`.
  /// Such a value keeps a fetch that does nothing, unless it is a profile.
  FUSE_DETAIL_SETUP static std::vector<int> place(Outline& outline) {
    Fetches fetches(outline);
    fetches.move();
    fetches.in_place_.resize(outline.values.size(), none);
    return std::move(fetches.in_place_);
  }

 private:
  FUSE_DETAIL_SETUP explicit Fetches(Outline& outline)
      : outline_(outline),
        steps_(std::move(outline.steps)),
        in_place_(outline.values.size(), none),
        first_reader_(outline.values.size(), length(steps_)),
        last_reader_(outline.values.size(), none),
        stores_(outline.arrays.size()),
        first_(steps_.size() + 1, length(steps_)),
        last_(steps_.size()) {
    int depth = 0;
    for (int index = 0; index < length(steps_); ++index) {
      const OutlineStep& step = steps_[index];
      const bool goes_on =
          depth > 0 || (step.mask != none && index > 0 && step.mask == steps_[index - 1].mask);
      first_[index] = goes_on ? first_[index - 1] : index;
      depth += opens_loop(step.kind) ? 1 : (closes_loop(step.kind) ? -1 : 0);
      depths_.push_back(depth);
      const auto read = [&](int value) {
        first_reader_[value] = std::min(first_reader_[value], index);
        last_reader_[value] = index;
      };
      if (step.mask != none) read(step.mask);
      std::ranges::for_each(step.inputs, read);
      if (step.array != none && step.kind != StepKind::fetch) stores_[step.array].push_back(index);
    }
    for (int index = length(steps_); index-- > 0;)
      last_[index] = depths_[index] == 0 ? index : last_[index + 1];
  }

  [[nodiscard]] int next_store(int index) const {
    const std::vector<int>& stores = stores_[steps_[index].array];
    const auto next = std::ranges::upper_bound(stores, index);
    return next == stores.end() ? length(steps_) : *next;
  }

  /// An unrolled kernel holds its inputs in registers, and peers can read only the scratch.
  [[nodiscard]] bool reads_in_place(int index) const {
    const OutlineArray& array = outline_.arrays[steps_[index].array];
    if (outline_.team.unrolled || outline_.team.has_groups() || !array.serves_as_slot ||
        !array.shape.has_levels())
      return false;
    int last = last_reader_[steps_[index].outputs[0]];
    // A reader in a loop that the fetch is not part of comes again after all the steps of that loop.
    if (last != none && depths_[last] > depths_[index]) last = last_[last];
    return last < next_store(index);
  }

  FUSE_DETAIL_SETUP void move() {
    // Each of these is the step that a fetch must come before, and the fetch.
    std::vector<std::pair<int, int>> movable;
    std::vector<bool> stays(steps_.size(), true);
    for (int index = 0; index < length(steps_); ++index) {
      const OutlineStep& step = steps_[index];
      if (step.kind != StepKind::fetch) continue;
      const int value = step.outputs[0];
      const std::vector<int>& stores = stores_[step.array];
      const bool profile = outline_.values[value].profile;
      if (profile || reads_in_place(index)) in_place_[value] = step.array;
      stays[index] =
          !profile && (step.mask != none || depths_[index] > 0 || (!stores.empty() && stores[0] < index));
      if (!stays[index] && !profile)
        movable.emplace_back(first_[std::min(first_reader_[value], next_store(index))], index);
    }
    std::ranges::sort(movable);
    const int lead = loads_ahead(length(steps_));
    std::vector<std::vector<OutlineStep>> ahead(steps_.size() + 1);
    for (int place = 0; place < length(movable); ++place) {
      const auto [deadline, index] = movable[place];
      OutlineStep fetch = steps_[index];
      if (!outline_.team.unrolled) {
        ahead[deadline].push_back(std::move(fetch));
        continue;
      }
      // The value gets its slot from a copy just before it is needed, since filling a slot waits for the
      // load.
      OutlineStep copy;
      copy.kind = StepKind::copy;
      copy.inputs = {length(outline_.values)};
      copy.outputs = std::exchange(fetch.outputs, copy.inputs);
      outline_.values.push_back(outline_.values[copy.outputs[0]]);
      std::vector<OutlineStep>& early = ahead[place < lead ? 0 : movable[place - lead].first];
      early.insert(std::ranges::find(early, StepKind::copy, &OutlineStep::kind), std::move(fetch));
      ahead[deadline].push_back(std::move(copy));
    }
    outline_.steps.clear();
    for (int index = 0; index < length(steps_); ++index) {
      append(outline_.steps, ahead[index]);
      if (stays[index]) outline_.steps.push_back(std::move(steps_[index]));
    }
  }

  Outline& outline_;
  std::vector<OutlineStep> steps_;
  std::vector<int> in_place_;
  std::vector<int> first_reader_;
  std::vector<int> last_reader_;
  /// The steps that write each array.
  std::vector<std::vector<int>> stores_;
  /// For each step: how many loops are open after it, the first step of its outermost loop or of its run of
  /// steps under one mask, and the last step of its outermost loop.
  std::vector<int> depths_;
  std::vector<int> first_;
  std::vector<int> last_;
};

}  // namespace fuse::detail::generator
