// The derivatives of the solution x of M x = b. Its change solves M x' = b' - M' x. In reverse mode, the
// solution of the transposed system is the sensitivity of b, and minus that of M x with x held fixed.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/gradient/rules/derived.hpp>
#include <fuse/kernel/gradient/solve_trees.hpp>
#include <fuse/kernel/linear/solve_stage.hpp>

namespace fuse::detail {

/// A right side or a block of the matrix. `stage` and `pull` are null where there is nothing for them to do.
struct SolvePart {
  const TreeFacts* tree;
  const DerivedStage* stage;
  const PullFacts* pull;
};

struct SolveFacts {
  /// The number of right sides that share the matrix.
  int count;
  std::vector<SolvePart> sides;
  std::vector<SolvePart> blocks;
  DerivedStage solve;
};

/// The `tree` of a block is its product with one scalar of the solution.
FUSE_DETAIL_SETUP Inputs change_of_solution(ForwardWork& work, const SolveFacts& facts) {
  Leaves rest = work.leaves;
  Inputs right;
  for (const SolvePart& side : facts.sides) {
    const Leaves changes = work.with_changes(*side.tree, rest.take(side.tree->slots(), side.tree->bytes()));
    for (int scalar = 0; side.stage == nullptr && scalar < facts.count; ++scalar)
      right.push_back(changes.slots[scalar].value);
    if (side.stage != nullptr) append(right, work.add(*side.stage, changes));
  }
  const Leaves matrix = rest;
  for (int entry = 0, variables = length(facts.sides); entry < length(facts.blocks); ++entry) {
    const SolvePart& block = facts.blocks[entry];
    const Leaves rows = rest.take(block.tree->slots() - 1, block.tree->bytes());
    for (int scalar = 0; block.stage != nullptr && scalar < facts.count; ++scalar) {
      const Leaves product = rows + work.outputs(entry % variables * facts.count + scalar, 1);
      Input& side = right[entry / variables * facts.count + scalar];
      if (work.varies(*block.tree, product))
        side = work.add(*block.stage, Leaves({side}) + work.with_changes(*block.tree, product))[0];
    }
  }
  return work.add(facts.solve, Leaves(right) + matrix);
}

/// The `stage` of a block transposes it.
FUSE_DETAIL_SETUP void pull_through_solve(ReverseWork& work, const SolveFacts& facts) {
  const int variables = length(facts.sides);
  Leaves rest = work.leaves, system = work.sensitivities(0, variables * facts.count);
  std::vector<Leaves> sides, blocks;
  for (const SolvePart& side : facts.sides)
    sides.push_back(rest.take(side.tree->slots(), side.tree->bytes()));
  for (const SolvePart& block : facts.blocks)
    blocks.push_back(rest.take(block.tree->slots() - 1, block.tree->bytes()));
  for (int entry = 0; entry < length(blocks); ++entry) {
    const int mirrored = entry % variables * variables + entry / variables;
    const DerivedStage* transpose = facts.blocks[mirrored].stage;
    system = system + (transpose == nullptr ? blocks[mirrored] : work.add(*transpose, blocks[mirrored]));
  }
  const Inputs solution = work.add(facts.solve, system);
  for (int equation = 0; equation < variables; ++equation) {
    const Inputs own(solution.begin() + equation * facts.count,
                     solution.begin() + (equation + 1) * facts.count);
    work.pull(*facts.sides[equation].pull, sides[equation], own);
    for (int variable = 0; variable < variables; ++variable) {
      const int entry = equation * variables + variable;
      for (int scalar = 0; facts.blocks[entry].pull != nullptr && scalar < facts.count; ++scalar)
        work.pull(*facts.blocks[entry].pull, blocks[entry] + work.outputs(variable * facts.count + scalar, 1),
                  Inputs{own[scalar]});
    }
  }
}

/// What the rules of both modes name.
template <class System, bool Ranged, class... Sides>
struct SolveTypes {
  using Real = typename System::Real;
  static constexpr int variables = sizeof...(Sides);
  static constexpr int count = System::all_sides;
  static constexpr Place places[] = {Sides::place...};

  template <Place P>
  using Scalar = Read<Real, P, 0, 0, false, System::width>;
  template <class Side>
  using Plain = typename Scalar<Side::place>::template Holding<
      std::conditional_t<count == 1, Real, SmallMatrix<Real, count, 1>>>;
  template <std::size_t Entry>
  using Equation = Scalar<places[Entry / variables]>;

  /// A block that cannot vary may have no points, and so no product.
  template <std::size_t Entry, class Block, unsigned By>
  using Product = std::conditional_t<varies<Block, By>,
                                     BandProduct<false, Block, Held<Scalar<places[Entry % variables]>>>,
                                     Held<Gathered<Block, Equation<Entry>>>>;

  template <class Matrices, class TakenOff,
            class Other = BandedSystem<Real, TreeList<Plain<Sides>...>, Matrices, TakenOff>>
  using Solve = DerivedAs<SolveStage<Other>, Ranged, Plain<Sides>..., typename Other::Work,
                          typename SolveErrors<Other>::Result>;

  static DerivedStage checked(const StageWork& work, DerivedStage solve) {
    solve.kind.failure = work.stage.kind.failure;
    return solve;
  }
};

template <class System, unsigned By, bool Ranged, class Entries>
struct ForwardSolve;

template <class T, class... Sides, class... Blocks, class TakenOff, unsigned By, bool Ranged,
          std::size_t... Entry>
struct ForwardSolve<BandedSystem<T, TreeList<Sides...>, TreeList<Blocks...>, TakenOff>, By, Ranged,
                    std::index_sequence<Entry...>> {
  using System = BandedSystem<T, TreeList<Sides...>, TreeList<Blocks...>, TakenOff>;
  using Types = SolveTypes<System, Ranged, Sides...>;
  template <class Side>
  using ChangeOfSide =
      std::conditional_t<std::is_same_v<Side, typename Types::template Plain<Side>>, NotDerived,
                         DerivedMap<Widen<System::width, ChangeOf<Side, By>>, Ranged>>;
  template <std::size_t Index, class Block>
  using TakeOff =
      std::conditional_t<varies<Block, By>,
                         DerivedMap<Apply<Subtract, typename Types::template Equation<Index>,
                                          ChangeOf<typename Types::template Product<Index, Block, By>, By>>,
                                    Ranged>,
                         NotDerived>;
  using Solve = typename Types::template Solve<TreeList<Blocks...>, TakenOff>;
  using Stages = StagesOf<ChangeOfSide<Sides>..., TakeOff<Entry, Blocks>..., Solve>;

  static Inputs run(ForwardWork& work) {
    return change_of_solution(work, {Types::count,
                                     {{&tree_facts<Sides, By>, ChangeOfSide<Sides>::get(), nullptr}...},
                                     {{&tree_facts<typename Types::template Product<Entry, Blocks, By>, By>,
                                       TakeOff<Entry, Blocks>::get(), nullptr}...},
                                     Types::checked(work, *Solve::get())});
  }
};

/// Whether a block is its own transpose.
template <class Block>
inline constexpr bool is_symmetric = Block::Value::first == 0 && Block::Value::last == 0 &&
                                     (is_zero_tree<Block> || Block::Value::From::place == Block::place);

struct NoPull {
  using Stages = TypeSet<>;
  static const PullFacts* get() { return nullptr; }
};

template <class System, unsigned By, bool Ranged, class Entries>
struct ReverseSolve;

template <class T, class... Sides, class... Blocks, class TakenOff, unsigned By, bool Ranged,
          std::size_t... Entry>
struct ReverseSolve<BandedSystem<T, TreeList<Sides...>, TreeList<Blocks...>, TakenOff>, By, Ranged,
                    std::index_sequence<Entry...>> {
  using System = BandedSystem<T, TreeList<Sides...>, TreeList<Blocks...>, TakenOff>;
  using Types = SolveTypes<System, Ranged, Sides...>;
  static constexpr int variables = Types::variables;

  template <std::size_t Index, class Block>
  using Transposed = TransposedBand<Block, Types::places[Index / variables]>;
  template <std::size_t Index, class Block>
  using Transpose =
      std::conditional_t<is_symmetric<Block>, NotDerived, DerivedMap<Transposed<Index, Block>, Ranged>>;

  template <std::size_t Index>
  static constexpr auto mirrored() {
    constexpr std::size_t other = Index % variables * variables + Index / variables;
    using Block = typename ChildAt<other, Blocks...>::Type;
    if constexpr (is_symmetric<Block>) {
      return Block{};
    } else {
      return decltype(read_of<Transposed<other, Block>>(type_of<typename Transposed<other, Block>::Value>)){};
    }
  }

  using Solve = typename Types::template Solve<TreeList<decltype(mirrored<Entry>())...>, TreeList<>>;
  template <class Side>
  using ToSide = DerivedPull<Side, By, Ranged, SensitivityOf<Side, System::width>>;

  template <std::size_t Index, class Block>
  static constexpr auto to_block() {
    if constexpr (varies<Block, By>) {
      return DerivedPull<typename Types::template Product<Index, Block, By>, By, Ranged,
                         Apply<Negate, typename Types::template Equation<Index>>>{};
    } else {
      return NoPull{};
    }
  }

  using Stages =
      StagesOf<Transpose<Entry, Blocks>..., Solve, ToSide<Sides>..., decltype(to_block<Entry, Blocks>())...>;

  static void run(ReverseWork& work) {
    pull_through_solve(work, {Types::count,
                              {{&tree_facts<Sides, By>, nullptr, ToSide<Sides>::get()}...},
                              {{&tree_facts<typename Types::template Product<Entry, Blocks, By>, By>,
                                Transpose<Entry, Blocks>::get(), to_block<Entry, Blocks>().get()}...},
                              Types::checked(work, *Solve::get())});
  }
};

template <class System>
using BlockNumbers = std::make_index_sequence<System::variables * System::variables>;

/// What a Schur complement has taken off serves only to judge the solution.
template <class T, class... Sides, class... Blocks, class TakenOff>
struct DependenceOf<SolveStage<BandedSystem<T, TreeList<Sides...>, TreeList<Blocks...>, TakenOff>>> {
  using Type = AllOf<Sides..., Blocks...>;
};
template <class System, unsigned By, bool Ranged>
struct ForwardRule<SolveStage<System>, By, Ranged> : ForwardSolve<System, By, Ranged, BlockNumbers<System>> {
};
template <class System, unsigned By, bool Ranged>
struct ReverseRule<SolveStage<System>, By, Ranged> : ReverseSolve<System, By, Ranged, BlockNumbers<System>> {
};

}  // namespace fuse::detail
