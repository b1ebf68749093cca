// Takes the sensitivities of one stage's outputs back to its inputs, as its rule directs.
#pragma once

#include <cstring>
#include <vector>

#include <fuse/gradient/passes/blocks.hpp>
#include <fuse/gradient/passes/dependence.hpp>
#include <fuse/kernel/gradient/table_stage.hpp>

namespace fuse::detail {

class ReverseStage final : public CommonWork<ReverseWork> {
 public:
  /// The variables of the outputs have consecutive numbers.
  ReverseStage(StageMaker& maker, OpenBlocks& blocks, const StageNode& node, const std::vector<Leaf>& slots,
               bool tables_vary, int first_variable)
      : CommonWork(maker, node, slots, tables_vary, "sensitivity through "),
        blocks_(blocks),
        first_variable_(first_variable) {
    for (int output = 0; output < length(*node.kind.outputs); ++output)
      given_.push_back(blocks.is_sensitive(first_variable + output) ? blocks.take(first_variable + output)
                                                                    : Input{});
  }

  [[nodiscard]] bool is_sensitive(int output) const override { return exists(given_[output]); }
  [[nodiscard]] bool is_needed() const { return std::ranges::any_of(given_, exists); }

  Inputs sensitivities(int first, int count) override {
    Inputs reals;
    for (int output = first; output < first + count; ++output) {
      if (!is_real((*stage.kind.outputs)[output])) continue;
      reals.push_back(is_sensitive(output) ? given_[output]
                                           : maker_.constant(blocks_.extent_of(first_variable_ + output), 0));
    }
    return reals;
  }

  void hand_to(const Leaf& leaf, Input sensitivity) override { blocks_.add(leaf.variable, sensitivity); }

  void pull(const PullFacts& facts, const Leaves& of_tree, const Leaves& given) override {
    if (!varies(facts.tree, of_tree)) return;
    const Leaves all = of_tree + given + range_;
    if (facts.to_tables != nullptr) pull_to_tables(facts, of_tree, all);
    bool wanted = false;
    for (int slot = 0; slot < facts.tree.slots(); ++slot)
      wanted = wanted || (facts.tree.taps[slot].counts() && of_tree.slots[slot].varies());
    if (!wanted) return;
    const Inputs shares = facts.passes_on ? values_of(given) : add_pull(facts, of_tree, all);
    auto next = shares.begin();
    for (int slot = 0; slot < facts.tree.slots(); ++slot) {
      const Tap& tap = facts.tree.taps[slot];
      const Inputs own(next, next + count_shares(facts, tap));
      next += length(own);
      if (!own.empty() && of_tree.slots[slot].varies())
        gather_for(of_tree.slots[slot], facts.gathers[slot], tap, own);
    }
  }

 private:
  static int count_shares(const PullFacts& facts, const Tap& tap) {
    return facts.far ? int{tap.counts()} : tap.count();
  }

  [[nodiscard]] Leaves own_shape() const {
    const GridData& grid = *maker_.grid_of(stage);
    return Leaves::constant(ColumnShape{grid.rows(Place::centers), grid.rows(Place::faces), 0, 0});
  }

  FUSE_DETAIL_SETUP Inputs add_pull(const PullFacts& facts, const Leaves& of_tree, const Leaves& all) {
    DerivedStage derived = *facts.to_slots;
    std::vector<ArrayShape> shapes;
    // A stage that reads other levels writes the sensitivities of them all, and so runs on the tallest grid.
    GridPointer grid = maker_.grid_of(stage);
    for (int slot = 0; slot < facts.tree.slots(); ++slot) {
      const Tap& tap = facts.tree.taps[slot];
      shapes.insert(
          shapes.end(), count_shares(facts, tap),
          {.type = tap.type, .place = facts.far ? tap.place : facts.place, .points = derived.width - 1});
      if (!facts.far || !tap.counts()) continue;
      const Extent extent = maker_.extent_of(of_tree.slots[slot].value);
      if (extent.rows() > grid->rows(tap.place)) grid = extent.grid;
    }
    derived.kind.outputs = &lasting_shapes(shapes);
    return maker_.add(derived, facts.far ? all + own_shape() : all, grid, stage.tree->points, name_);
  }

  FUSE_DETAIL_SETUP void gather_for(const Leaf& leaf, const DerivedStage* gather, const Tap& tap,
                                    Inputs shares) {
    if (gather == nullptr) return hand_to(leaf, shares[0]);
    if (tap.anchor == Anchor::level) return hand_to(leaf, add(*gather, shares)[0]);
    for (Input& share : shares) {
      const Extent extent = maker_.extent_of(share);
      share = blocks_.reduced(share, extent, {.place = Place::surface, .points = extent.shape.points});
    }
    if (length(shares) == 1 && range_.slots.empty())
      return blocks_.add_at_end(leaf.variable, shares[0], *gather);
    hand_to(leaf, add(*gather, Leaves(shares) + range_)[0]);
  }

  FUSE_DETAIL_SETUP void pull_to_tables(const PullFacts& facts, const Leaves& of_tree, const Leaves& all) {
    Leaves targets;
    targets.constants.resize(facts.tree.bytes());
    bool wanted = false;
    for (int byte = 0; byte < facts.tree.bytes(); byte += constant_alignment) {
      const CompanionedTable* input =
          facts.tree.constants[byte / constant_alignment].is_table ? input_at(of_tree, byte) : nullptr;
      if (input == nullptr) continue;
      unsigned first = 0;
      for (const CompanionedTable* earlier = maker_.tables.data(); earlier != input; ++earlier)
        first += earlier->entries;
      const TableTallies tallies{reinterpret_cast<Tally*>(input->companion->values.data()), first};
      std::memcpy(&targets.constants[byte], &tallies, sizeof tallies);
      wanted = true;
    }
    if (!wanted) return;
    const Capture done = maker_.capture(add(*facts.to_tables, all + own_shape() + targets));
    blocks_.emit(make_requirement(done, "the sensitivities of a table were not added", 0, 0));
  }

  OpenBlocks& blocks_;
  int first_variable_;
  Inputs given_;
};

}  // namespace fuse::detail
