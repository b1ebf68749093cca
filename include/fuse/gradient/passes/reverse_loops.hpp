// Reverse mode through a loop, without storing its passes.
//
// The way back needs the values at the start of each pass, from the last pass to the first. It cuts the
// passes into stretches, and reaches the start of each by running the loop again. It then cuts that stretch
// in the same way, down to single passes. With n passes and d such cuts, that costs about d n^(1/d) / 2 runs
// of the loop, and d copies of what the loop carries.
#pragma once

#include <cstring>
#include <vector>

#include <fuse/gradient/passes/reverse_mode.hpp>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

/// Each cut adds a copy of the loop's code, so a loop that is known to be short gets few.
FUSE_DETAIL_SETUP int count_cuts(Input count) {
  if (count.stage == nullptr || *count.stage->kind.type != typeid(MapStage<Constant<int>>)) return 3;
  int most = 0;
  std::memcpy(&most, count.stage->constants.data(), sizeof most);
  return most <= 6 ? 1 : (most <= 36 ? 2 : (most <= 500 ? 3 : 4));
}

inline Extent whole_number(const StageMaker& maker) {
  return {{ScalarType::int32, Place::surface}, maker.grid};
}

inline void ReverseMode::run_loop(const StatementNode& node) {
  const Input count = values_.values_of(node.value)[0];
  Region region = region_of(node);
  Inputs start;
  for (const ScalarArray* target : region.targets) start.push_back(region.scope[target].visible.value);
  const ScalarArray* counter = blocks_.local(maker_.constant(whole_number(maker_), 0), "passes");
  region.control = {counter};
  const Arrays locals = make_passes(region, start, count, node.proceed, counter);
  leave(std::move(region), locals,
        [this, depth = count_cuts(count)](Region& kept) { back_through_loop(kept, depth); });
}

/// Emits the loop, and returns the local variables that hold its results. `proceed` and `counter` may be
/// null.
inline ReverseMode::Arrays ReverseMode::make_passes(const Region& region, const Inputs& start, Input count,
                                                    const Capture& proceed, const ScalarArray* counter) {
  Scope scope = region.scope;
  scope.records = false;
  Arrays locals;
  for (int index = 0; index < length(start); ++index) {
    locals.push_back(blocks_.local(start[index], region.targets[index]->name));
    scope[region.targets[index]] = {{{locals.back()}}, {{locals.back()}}};
  }
  values_.scope() = std::move(scope);
  const Capture passes = maker_.capture({count}),
                goes_on = proceed ? maker_.capture(values_.values_of(proceed)) : Capture{};
  const StatementPointer body = blocks_.collect([&] {
    run(*region.body);
    keep_targets(region, locals);
    if (counter == nullptr) return;
    const Extent whole = whole_number(maker_);
    blocks_.emit(maker_.assign(
        counter,
        maker_.help(Helper::sum_of_two, whole, Inputs{{counter}, maker_.constant(whole, 1)}, "passes")[0]));
  });
  blocks_.emit(make_group(Kind::loop, {body}, &passes, proceed ? &goes_on : nullptr));
  return locals;
}

inline void ReverseMode::back_through_loop(Region& region, int depth) {
  Inputs start;
  Arrays carried;
  for (int index = 0; index < length(region.targets); ++index) {
    start.push_back(region.scope[region.targets[index]].visible.value);
    const int result = region.results[index];
    carried.push_back(result == none ? nullptr : blocks_.local(blocks_.take(result), "sensitivity"));
  }
  Exports exports;
  const StatementPointer loops =
      blocks_.collect([&] { back_through_passes(region, start, region.control, depth, carried, exports); });
  import_from(exports, [&] { blocks_.emit(loops); });
  for (int index = 0; index < length(carried); ++index) {
    if (carried[index] != nullptr)
      blocks_.add(region.scope[region.targets[index]].visible.variable, {carried[index]});
  }
}

/// Goes back over the `count` passes that follow `start`. `carried` holds the sensitivities of the targets.
inline void ReverseMode::back_through_passes(const Region& region, const Inputs& start, Input count,
                                             int depth, const Arrays& carried, Exports& exports) {
  const ScalarArray* left = blocks_.local(count, "passes left");
  const Inputs stretch = maker_.help(Helper::last_stretch, whole_number(maker_),
                                     Leaves({count, {left}}) + Leaves::constant(depth), "passes");
  const StatementPointer body = blocks_.collect([&] {
    Inputs reached;
    for (const ScalarArray* local : make_passes(region, start, stretch[0], {}, nullptr))
      reached.push_back({local});
    if (depth > 1) {
      back_through_passes(region, reached, stretch[1], depth - 1, carried, exports);
    } else {
      back_through_pass(region, reached, carried, exports);
    }
    blocks_.emit(maker_.assign(left, stretch[0]));
  });
  const Capture most = maker_.capture({count}), any_left = maker_.capture({{left}});
  blocks_.emit(make_group(Kind::loop, {body}, &most, &any_left));
}

inline void ReverseMode::back_through_pass(const Region& region, const Inputs& start, const Arrays& carried,
                                           Exports& exports) {
  Scope scope = region.scope;
  Inputs given;
  for (int index = 0; index < length(start); ++index) {
    const Leaf leaf{.value = start[index],
                    .variable = carried[index] == nullptr ? none : blocks_.new_variable(start[index])};
    scope[region.targets[index]] = {leaf, leaf};
    given.push_back({carried[index]});
  }
  replay(region, scope, given);
  std::vector<StatementPointer> all;
  for (int index = 0; index < length(start); ++index) {
    if (carried[index] != nullptr)
      all.push_back(
          maker_.assign(carried[index], blocks_.take(scope[region.targets[index]].visible.variable)));
  }
  append(all, export_rest(exports, true));
  blocks_.emit(make_group(Kind::together, all));
}

}  // namespace fuse::detail
