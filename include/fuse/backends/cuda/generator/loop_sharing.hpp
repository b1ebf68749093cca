// Deals steps out to loops over the levels, in a kernel whose loops are not written out. A value that one
// loop makes and another reads passes through memory, so the aim is few loops with little between them.
//
// Each step first joins the earliest loop that it can. Then, from the last step back, each moves on to the
// loop of its first reader, unless that would move more bytes.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/dependencies.hpp>
#include <fuse/backends/cuda/generator/tuning.hpp>

namespace fuse::detail::generator {

class LoopSharing {
 public:
  /// Gives the passes for `steps`, none of which may open, test or close a loop.
  FUSE_DETAIL_SETUP static std::vector<Pass> deal(const Outline& outline, std::span<OutlineStep> steps,
                                                  const std::vector<int>& in_place) {
    LoopSharing sharing(outline, steps, in_place);
    for (int index = 0; index < length(steps); ++index) {
      if (sharing.pass_of_[index] == none) sharing.open_with(index);
    }
    for (int index = length(steps); index-- > 0;) sharing.try_to_delay(index);
    return sharing.finish();
  }

 private:
  /// The pass of the steps that have joined the loop which is being filled.
  static constexpr int open = -2;

  FUSE_DETAIL_SETUP LoopSharing(const Outline& outline, std::span<OutlineStep> steps,
                                const std::vector<int>& in_place)
      : outline_(outline), steps_(steps), ties_(outline, steps, in_place), pass_of_(steps.size(), none) {
    for (int index = 0; index < length(steps); ++index) {
      const OutlineStep& step = steps[index];
      domains_.push_back(domain_of(outline, step));
      for (int input = 0; input < length(step.inputs); ++input) {
        if (!sides_read(outline, step, input).at_ends) note_use(index, step.inputs[input], false);
      }
      for (const int value : step.outputs) note_use(index, value, true);
    }
  }

  void note_use(int index, int value, bool makes) {
    const OutlineValue& shape = outline_.values[value];
    if (!shape.has_levels() || shape.profile) return;
    Uses& uses = uses_[ties_.memory_of(value)];
    uses.bytes = size_of(shape.type) * shape.width;
    (makes ? uses.makers : uses.readers).push_back(index);
  }

  [[nodiscard]] bool suits(const Pass& pass, int index) const {
    const Domain& domain = domains_[index];
    return pass.domain.kind == Domain::Kind::levels && domain.kind == Domain::Kind::levels &&
           steps_[index].mask == pass.mask && domain.width == pass.domain.width &&
           domain.direction * pass.domain.direction >= 0;
  }

  /// Only a thread that takes all the levels knows which of them the other step has passed.
  [[nodiscard]] bool can_share(const Pass& pass, const Tie& tie) const {
    return !tie.sides.far && (!tie.sides.any() || takes_levels_in_order(outline_, pass.domain));
  }

  void add_alone(int index) {
    pass_of_[index] = length(passes_);
    passes_.push_back({domains_[index], steps_[index].mask, {}});
  }

  FUSE_DETAIL_SETUP void open_with(int first) {
    if (domains_[first].kind != Domain::Kind::levels) return add_alone(first);
    Pass pass{domains_[first], steps_[first].mask, {}};
    int carried = 0;
    for (int index = first; index < length(steps_); ++index) {
      if (pass_of_[index] != none) continue;
      const bool fits = suits(pass, index);
      const bool ready = std::ranges::all_of(ties_.earlier[index], [&](const Tie& tie) {
        return pass_of_[tie.other] == open ? fits && can_share(pass, tie) : pass_of_[tie.other] != none;
      });
      if (ready && domains_[index].kind == Domain::Kind::surface) add_alone(index);
      if (!ready || !fits) continue;
      if (domains_[index].direction != 0) {
        const int bytes = steps_[index].stage->carried_bytes;
        if (carried > 0 && carried + bytes > most_carried_bytes) continue;
        carried += bytes;
        pass.domain.direction = domains_[index].direction;
      }
      pass_of_[index] = open;
    }
    std::ranges::replace(pass_of_, open, length(passes_));
    passes_.push_back(pass);
  }

  /// The bytes at each level that go to and from memory for the values which a step reads and makes.
  [[nodiscard]] FUSE_DETAIL_SETUP int traffic_around(const OutlineStep& step) const {
    std::set<int> memories(step.outputs.begin(), step.outputs.end());
    for (const int value : step.inputs) memories.insert(ties_.memory_of(value));
    int bytes = 0;
    for (const int memory : memories) {
      const auto uses = uses_.find(memory);
      if (uses == uses_.end()) continue;
      const auto& [makers, readers, size] = uses->second;
      std::set<int> reading;
      for (const int reader : readers) reading.insert(pass_of_[reader]);
      if (makers.size() == 1) reading.erase(pass_of_[makers[0]]);
      bytes += size * (length(reading) + (reading.empty() ? 0 : length(makers)));
    }
    return bytes;
  }

  /// The checks of a step's results go with it.
  FUSE_DETAIL_SETUP void try_to_delay(int index) {
    if (domains_[index].kind != Domain::Kind::levels || domains_[index].direction != 0) return;
    const int from = pass_of_[index];
    std::vector<int> moving{index};
    for (const Tie& tie : ties_.later[index]) {
      if (steps_[tie.other].kind == StepKind::check && pass_of_[tie.other] == from &&
          ties_.later[tie.other].empty())
        moving.push_back(tie.other);
    }
    int to = length(passes_);
    for (const Tie& tie : ties_.later[index]) {
      if (std::ranges::count(moving, tie.other) == 0) to = std::min(to, pass_of_[tie.other]);
    }
    if (to == from || to == length(passes_) || !suits(passes_[to], index)) return;
    for (const Tie& tie : ties_.later[index]) {
      if (pass_of_[tie.other] == to && !can_share(passes_[to], tie)) return;
    }
    const int before = traffic_around(steps_[index]);
    for (const int step : moving) pass_of_[step] = to;
    if (traffic_around(steps_[index]) <= before) return;
    for (const int step : moving) pass_of_[step] = from;
  }

  /// A step that reads ahead of another in the same loop stays a level behind it.
  FUSE_DETAIL_SETUP std::vector<Pass> finish() {
    for (int index = 0; index < length(steps_); ++index) {
      Pass& pass = passes_[pass_of_[index]];
      OutlineStep& step = steps_[index];
      for (const auto& [other, sides] : ties_.earlier[index]) {
        if (pass_of_[other] == pass_of_[index])
          step.lag = std::max(step.lag, steps_[other].lag + (sides.ahead(pass.domain) ? 1 : 0));
      }
      pass.domain.rows = std::max(pass.domain.rows, domains_[index].rows);
      pass.steps.push_back(step);
    }
    std::erase_if(passes_, [](const Pass& pass) { return pass.steps.empty(); });
    return std::move(passes_);
  }

  struct Uses {
    std::vector<int> makers;
    std::vector<int> readers;
    int bytes = 0;
  };

  const Outline& outline_;
  std::span<OutlineStep> steps_;
  Dependencies ties_;
  std::vector<Domain> domains_;
  std::vector<int> pass_of_;
  std::vector<Pass> passes_;
  std::map<int, Uses> uses_;
};

}  // namespace fuse::detail::generator
