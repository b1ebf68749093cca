// How the rule of one type of stage talks to the code that differentiates a whole call.
//
// Only the user's file knows the types of the stages, so it compiles a rule for each. A rule adds further
// stages, which are called *derived*. All else has no templates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <typeinfo>
#include <vector>

#include <fuse/core/containers.hpp>
#include <fuse/core/none.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/kernel/gradient/taps.hpp>

namespace fuse::detail {

using Inputs = std::vector<Input>;

/// What one slot of a stage reads. If that depends on an input, forward mode gives it a `change`, and reverse
/// mode the number of a `variable`, which collects its sensitivity.
struct Leaf {
  Input value;
  Input change{};
  int variable = none;

  [[nodiscard]] bool varies() const {
    return change.array != nullptr || change.stage != nullptr || variable != none;
  }
};

/// The leaves of one or more trees.
struct Leaves {
  std::vector<Leaf> slots;
  std::vector<std::byte> constants;

  Leaves() = default;
  /// The values count as constants.
  Leaves(const Inputs& values);  // NOLINT(google-explicit-constructor)

  template <class T>
  static Leaves constant(const T& value) {
    return of_bytes(&value, sizeof value, Constant<T>::bytes);
  }

  /// Removes the first leaves, and returns them.
  Leaves take(int slot_count, int bytes);

  template <class Tree>
  Leaves take() {
    return take(Tree::slots, Tree::bytes);
  }

  [[nodiscard]] Leaves operator+(const Leaves& more) const;

 private:
  static Leaves of_bytes(const void* value, std::size_t size, int padded_size);
};

/// A `TapList` without its type.
struct TreeFacts {
  std::span<const Tap> taps;
  std::span<const char* const> culprits;
  std::span<const ConstantUse> constants;

  [[nodiscard]] int slots() const { return length(taps); }
  [[nodiscard]] int bytes() const { return length(constants) * constant_alignment; }
};

struct DerivedStage {
  StageKind kind;
  int width;
  /// Whether it keeps to the active levels of the stage that it is derived from.
  bool ranged;
};

/// The stages that take a sensitivity through one tree.
struct PullFacts {
  TreeFacts tree;
  Place place;
  bool far;
  /// The tree only reads one value, and the sensitivity that it is given is already that value's.
  bool passes_on;
  /// Each is null if there is nothing for it to do.
  const DerivedStage* to_slots;
  const DerivedStage* to_tables;
  /// For each slot, the stage that gathers its shares. It is null if there is only one, at the slot's level.
  std::span<const DerivedStage* const> gathers;
};

/// The stage that is being differentiated.
class StageWork {
 public:
  StageWork(const StageNode& node, Leaves all) : stage(node), leaves(std::move(all)) {}
  StageWork(const StageWork&) = delete;
  StageWork& operator=(const StageWork&) = delete;

  const StageNode& stage;
  /// These leave out the bounds of any active levels.
  Leaves leaves;

  [[nodiscard]] Inputs outputs(int first, int count) const;

  /// Adds a stage on the same grid and the same extra axis, and returns its outputs.
  virtual Inputs add(const DerivedStage& derived, const Leaves& operands) = 0;
  /// Whether the value of a tree depends on an input. It throws if it does so without a derivative.
  virtual bool varies(const TreeFacts& tree, const Leaves& of_tree) = 0;
  /// Throws an error that names the stage, and the type that `spell_culprit` has spelled.
  [[noreturn]] void refuse(const char* culprit, const char* remedy) const;

 protected:
  ~StageWork() = default;
};

class ForwardWork : public StageWork {
 public:
  using StageWork::StageWork;

  /// The leaves of `ChangeOf<Tree>`.
  virtual Leaves with_changes(const TreeFacts& tree, const Leaves& of_tree) = 0;
  virtual Input change_or_zero(const Leaf& leaf) = 0;
  /// The leaves that start a `BufferedFunction`, for a stage with so many inputs, these included.
  virtual Leaves loop_buffer(int inputs, int width) = 0;

 protected:
  ~ForwardWork() = default;
};

class ReverseWork : public StageWork {
 public:
  using StageWork::StageWork;

  /// The sensitivities of those among `count` outputs that are real.
  virtual Inputs sensitivities(int first, int count) = 0;
  [[nodiscard]] virtual bool is_sensitive(int output) const = 0;
  /// Hands on to the leaves of a tree the sensitivity that the leaves `given` stand for.
  virtual void pull(const PullFacts& facts, const Leaves& of_tree, const Leaves& given) = 0;
  /// `sensitivity` must have the leaf's points.
  virtual void hand_to(const Leaf& leaf, Input sensitivity) = 0;

 protected:
  ~ReverseWork() = default;
};

/// A table of rules holds the function of only one mode.
struct StageRule {
  const std::type_info* type;
  /// If this is null, the outputs depend on all the real inputs.
  const TreeFacts* dependence;
  /// Returns the changes of the outputs, or at least of the real ones.
  Inputs (*forward)(ForwardWork&);
  void (*reverse)(ReverseWork&);
};

/// The small stages that any derivative may need.
enum class Helper : std::uint8_t {
  constant,
  negated,
  sum_of_two,
  sum_of_three,
  level_sum,
  axis_sum,
  last_stretch
};

struct HelperStage {
  Helper helper;
  /// The shape of its operands, or of a constant. `points` is 1 with an extra axis.
  ArrayShape shape;
  const DerivedStage* stage;
};

struct RuleTable {
  std::vector<StageRule> rules;
  std::vector<HelperStage> helpers;
};

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/gradient/stage_rule.ipp>
#endif
