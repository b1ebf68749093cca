// Builds block matrices, which act on all the variables of a state (see variables.hpp). Block (i, j) says how
// variable j enters the equation of variable i. It is a band matrix, a multiple of the identity, or `zero`.
//
// The user gives a block for each pair of members, which may be vectors. Those blocks are taken apart here,
// so that every stored block joins two scalar variables.
#pragma once

#include <cstddef>
#include <type_traits>

#include <fuse/kernel/linear/band_matrix.hpp>
#include <fuse/ops/linear/band_matrix.hpp>
#include <fuse/ops/linear/variables.hpp>

namespace fuse {
namespace detail {

/// A block matrix. `Like` is the state whose variables it acts on. `Rows` is a pack with an item for each
/// row, which is itself a pack of blocks.
template <class Like, class Rows>
class Blocks {
 public:
  static constexpr std::size_t size = Rows::size;

  Blocks(const Like& shape, const Rows& blocks) : like(shape), rows(blocks) {}

  /// One block. Variables are numbered through the members of the state, and through the components of each
  /// vector.
  template <std::size_t Row, std::size_t Column>
    requires(Row < size && Column < size)
  [[nodiscard]] auto block() const {
    return get<Column>(get<Row>(rows));
  }

  Like like;
  Rows rows;
};

template <class T>
inline constexpr bool is_blocks = false;
template <class Like, class Rows>
inline constexpr bool is_blocks<Blocks<Like, Rows>> = true;

/// The pack of rows whose blocks are `block(row, column)`. Both arguments are compile-time constants.
template <std::size_t Size, class Function>
auto rows_from(const Function& block) {
  return pack_from<Size>(
      [&](auto row) { return pack_from<Size>([&](auto column) { return block(row, column); }); });
}

template <class Like, class Function>
auto blocks_from(const Like& like, const Function& block) {
  return Blocks(like, rows_from<count_variables<Like>()>(block));
}

template <class... Terms>
auto sum_of(const Pack<Terms...>& terms) {
  return unpack(terms, [](const Terms&... each) { return (zero + ... + each); });
}

/// A row of blocks times a pack of variables.
template <class Row, class Variables>
auto row_times(const Row& row, const Variables& variables) {
  return sum_of(pack_from<Row::size>([&]<class Column>(Column /*column*/) {
    return get<Column::value>(row) * get<Column::value>(variables);
  }));
}

template <class A, class B>
concept DualVectors = A::axes == B::axes && A::basis == dual_of(B::basis);

/// Given the block that joins the member `In` to the member `Out`, finds the block that joins component
/// `Column` of `In` to component `Row` of `Out`.
template <std::size_t Row, std::size_t Column, class Out, class In, class Block>
auto scalar_block(const Block& block) {
  constexpr std::size_t rows = count_variables<Out>(), columns = count_variables<In>();
  if constexpr (Absent<Block>) {
    return zero;
  } else if constexpr (requires { requires is_vector<typename Block::Value::Part>; }) {
    using Entry = typename Block::Value::Part;
    constexpr bool gives = std::is_same_v<Entry, typename Out::Value> && columns == 1;
    static_assert(
        gives || (rows == 1 && DualVectors<Entry, typename In::Value>),
        "fuse::block_matrix: a block's vectors are either of the type of its row's variable, or dual to its "
        "column's; the other variable must have one component");
    return apply_at_points<EntryComponent<gives ? Row : Column>>(lift(block));
  } else {
    static_assert(rows == columns,
                  "fuse::block_matrix: a block of scalars joins variables with equally many components");
    if constexpr (Row == Column) {
      return as_result(block);
    } else {
      return zero;
    }
  }
}

/// The row of scalar blocks for component `Row` of the member `Out`, from the row that the user has `given`
/// for that member.
template <std::size_t Row, class Out, class Like, class Given>
auto scalar_row(const Like& like, const Given& given) {
  if constexpr (StateStruct<Like>) {
    static_assert(same_template<Like, Given> || Absent<Given>,
                  "fuse::block_matrix: each row is zero, or the state's struct filled with blocks");
    return unpack(pack_from<member_count<Like>>([&]<class Index>(Index /*member*/) {
                    return scalar_row<Row, Out>(part_of_state<Index::value>(like),
                                                part_of_state<Index::value>(given));
                  }),
                  [](const auto&... packs) { return join_packs(packs...); });
  } else {
    if constexpr (BandMatrix<Given>) {
      static_assert(place_of<Given> == place_of<Out> && Given::Value::From::place == place_of<Like>,
                    "fuse::block_matrix: a block's rows or columns are not where their variables are");
    } else {
      static_assert(Absent<Given> || (std::is_same_v<Given, Identity> && place_of<Out> == place_of<Like>),
                    "fuse::block_matrix: a block is a band matrix, zero, or between like points a multiple "
                    "of identity");
    }
    return pack_from<count_variables<Like>()>([&]<class Column>(Column /*component*/) {
      return scalar_block<Row, Column::value, Out, Like>(given);
    });
  }
}

/// The rows of scalar blocks for all the variables in `part`, which is the state `like` or one of its
/// members.
template <class Part, class Like, class Given>
auto scalar_rows(const Part& part, const Like& like, const Given& given) {
  if constexpr (StateStruct<Part>) {
    static_assert(same_template<Part, Given> || Absent<Given>,
                  "fuse::block_matrix takes the state's struct, filled with rows");
    return unpack(pack_from<member_count<Part>>([&]<class Index>(Index /*member*/) {
                    return scalar_rows(part_of_state<Index::value>(part), like,
                                       part_of_state<Index::value>(given));
                  }),
                  [](const auto&... packs) { return join_packs(packs...); });
  } else {
    return pack_from<count_variables<Part>()>(
        [&]<class Row>(Row /*component*/) { return scalar_row<Row::value, Part>(like, given); });
  }
}

}  // namespace detail

/// What `block_matrix` makes, and what `linearize` gives for a state.
template <class T>
concept BlockMatrix = detail::is_blocks<T>;

/// A matrix over the variables of `state`. `rows` is the state's struct with a row for each member, and a row
/// is the same struct with a block for each member. A vertical vector counts as its one component.
template <class S, class Rows>
  requires State<S> || Expression<S>
[[nodiscard]] auto block_matrix(const S& state, const Rows& rows) {
  return detail::Blocks(state, detail::scalar_rows(state, state, rows));
}

template <BlockMatrix M, class Factor>
  requires detail::Number<Factor> || Expression<Factor>
[[nodiscard]] auto operator*(const Factor& factor, const M& matrix) {
  return detail::blocks_from(matrix.like, [&]<class Row, class Column>(Row /*row*/, Column /*column*/) {
    return factor * matrix.template block<Row::value, Column::value>();
  });
}

template <BlockMatrix M>
[[nodiscard]] auto operator-(const M& matrix) {
  return -1 * matrix;
}

template <BlockMatrix M, BlockMatrix N>
  requires(M::size == N::size)
[[nodiscard]] auto operator+(const M& a, const N& b) {
  return detail::blocks_from(a.like, [&]<class Row, class Column>(Row /*row*/, Column /*column*/) {
    return a.template block<Row::value, Column::value>() + b.template block<Row::value, Column::value>();
  });
}

template <BlockMatrix M>
[[nodiscard]] auto operator+(const M& matrix, Identity multiple) {
  return detail::blocks_from(matrix.like, [&]<class Row, class Column>(Row /*row*/, Column /*column*/) {
    if constexpr (Row::value == Column::value) {
      return matrix.template block<Row::value, Column::value>() + multiple;
    } else {
      return matrix.template block<Row::value, Column::value>();
    }
  });
}

template <BlockMatrix M>
[[nodiscard]] auto operator+(Identity multiple, const M& matrix) {
  return matrix + multiple;
}

template <class A, class B>
  requires(BlockMatrix<A> || BlockMatrix<B>)
[[nodiscard]] auto operator-(const A& a, const B& b) {
  return a + -b;
}

/// The matrix times a state, as a state of expressions.
template <BlockMatrix M, class X>
  requires State<X> || Expression<X>
[[nodiscard]] auto operator*(const M& matrix, const X& x) {
  const auto variables = detail::variables_of(matrix.like, x);
  return detail::state_of(matrix.like, detail::pack_from<M::size>([&]<class Row>(Row /*row*/) {
                            return detail::row_times(detail::get<Row::value>(matrix.rows), variables);
                          }));
}

}  // namespace fuse
