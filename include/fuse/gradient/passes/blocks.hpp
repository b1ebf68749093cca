// The statements that reverse mode writes, and the sensitivities that it collects meanwhile.
//
// A *block* is a list of statements that run in order, under one mask or in one loop. A *variable* is a
// scalar that depends on an input. Its sensitivity covers whole columns, with zeros where it has no effect.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include <fuse/gradient/passes/stage_maker.hpp>

namespace fuse::detail {

class OpenBlocks {
 public:
  explicit OpenBlocks(StageMaker& maker) : maker_(maker), open_(1) {}

  /// The number of blocks around the current one.
  [[nodiscard]] int depth() const { return length(open_) - 1; }

  void emit(StatementPointer statement) { open_.back().statements.push_back(std::move(statement)); }

  /// Returns the statements that `fill` emits, as one.
  template <class Fill>
  StatementPointer collect(const Fill& fill) {
    open_.emplace_back();
    fill();
    return close();
  }

  StatementPointer close() { return make_group(StatementNode::Kind::in_order, take_last(open_).statements); }

  /// Makes a local variable that starts with `value`.
  FUSE_DETAIL_SETUP const ScalarArray* local(Input value, const std::string& name) {
    const ScalarArray* array = maker_.variable(maker_.extent_of(value).shape, name);
    emit(maker_.assign(array, value));
    return array;
  }

  int new_variable(Input value) {
    variables_.push_back(maker_.extent_of(value));
    return length(variables_) - 1;
  }

  [[nodiscard]] const Extent& extent_of(int variable) const { return variables_[variable]; }

  /// Notes what must be done on the way back, in the block at that depth.
  void record(int at_depth, std::function<void()> way_back) {
    open_[at_depth].tape.push_back(std::move(way_back));
  }

  /// Does all that the current block has noted, from the last on.
  FUSE_DETAIL_SETUP void go_back() {
    const int own = depth();
    while (!open_[own].tape.empty()) take_last(open_[own].tape)();
  }

  /// Adds a term to a variable's sensitivity. The term may have levels or an extra axis that the variable
  /// lacks.
  FUSE_DETAIL_SETUP void add(int variable, Input term) {
    if (variable == none) return;
    Extent extent = maker_.extent_of(term);
    if (variables_[variable].shape.place != Place::surface) extent.grid = variables_[variable].grid;
    add_among(variable, term, {extent, {}});
  }

  /// Adds a term that is zero but for one level, at which the stage `placing` would put the value `share`.
  FUSE_DETAIL_SETUP void add_at_end(int variable, Input share, const DerivedStage& placing) {
    add_among(variable, share, {maker_.extent_of(share), {}, &placing});
  }

  [[nodiscard]] bool is_sensitive(int variable) const {
    return open_.back().sensitivities.contains(variable);
  }

  /// Returns a variable's sensitivity so far, and forgets it.
  FUSE_DETAIL_SETUP Input take(int variable) {
    const Extent extent = variables_[variable];
    if (!is_sensitive(variable)) return maker_.constant(extent, 0);
    const std::vector<Terms> sums = std::move(open_.back().sensitivities.extract(variable).mapped());
    for (const Terms& terms : sums) add(variable, whole_of(terms, extent.shape));
    return sum_of(open_.back().sensitivities.extract(variable).mapped()[0]);
  }

  /// After `go_back`, these are variables of the blocks around the current one.
  [[nodiscard]] std::vector<int> sensitive_variables() const {
    std::vector<int> all;
    for (const auto& [variable, terms] : open_.back().sensitivities) all.push_back(variable);
    return all;
  }

  /// Sums over the levels or the extra axis, as far as `shape` lacks them.
  FUSE_DETAIL_SETUP Input reduced(Input value, Extent extent, const ArrayShape& shape) {
    if (extent.shape.points != shape.points) {
      value = maker_.help(Helper::axis_sum, extent, Inputs{value}, "sum of sensitivities")[0];
      extent.shape.points = 0;
    }
    if (extent.shape.place != shape.place)
      value = maker_.help(Helper::level_sum, extent, Inputs{value}, "sum of sensitivities")[0];
    return value;
  }

 private:
  /// Terms of one extent are added up first, so that one sweep sums them all over the levels.
  struct Terms {
    Extent extent;
    Inputs values;
    /// So too are the shares for one level, so that only their sum needs a whole column.
    const DerivedStage* placing = nullptr;
  };

  struct Block {
    std::vector<StatementPointer> statements;
    std::vector<std::function<void()>> tape;
    std::map<int, std::vector<Terms>> sensitivities;
  };

  FUSE_DETAIL_SETUP void add_among(int variable, Input term, const Terms& like) {
    std::vector<Terms>& sums = open_.back().sensitivities[variable];
    auto found = std::ranges::find_if(sums, [&](const Terms& known) {
      return known.placing == like.placing && known.extent.equals(like.extent) &&
             (like.placing == nullptr || known.extent.grid == like.extent.grid);
    });
    if (found == sums.end()) found = sums.insert(found, like);
    found->values.push_back(term);
    if (length(found->values) == 3) found->values = {sum_of(*found)};
  }

  /// The sum of some terms, in the shape of their variable.
  FUSE_DETAIL_SETUP Input whole_of(const Terms& terms, const ArrayShape& shape) {
    if (terms.placing == nullptr) return reduced(sum_of(terms), terms.extent, shape);
    const int points = terms.extent.shape.points;
    const Input placed = maker_.add(*terms.placing, Inputs{sum_of(terms)}, terms.extent.grid, points,
                                    "sensitivity at an end")[0];
    return reduced(placed, maker_.extent_of(placed), shape);
  }

  /// The planner computes a stage when a statement first needs it. Assigning each sum to a local variable
  /// makes that happen now, which frees the slots of its terms.
  FUSE_DETAIL_SETUP Input sum_of(const Terms& terms) {
    const int count = length(terms.values);
    const Input sum = count == 1 ? terms.values[0]
                                 : maker_.help(count == 2 ? Helper::sum_of_two : Helper::sum_of_three,
                                               terms.extent, terms.values, "sum of sensitivities")[0];
    const ArrayShape& shape = terms.extent.shape;
    const bool fits = shape.points == 0 && maker_.extent_of(sum).rows() == maker_.grid->rows(shape.place);
    return sum.stage != nullptr && fits ? Input{local(sum, "sensitivity")} : sum;
  }

  StageMaker& maker_;
  std::vector<Block> open_;
  std::vector<Extent> variables_;
};

}  // namespace fuse::detail
