// Dense and sparse square matrices that all columns share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/table.hpp>
#include <fuse/values/conversion.hpp>

namespace fuse {

/// Rows and columns count from 0.
template <class V>
struct MatrixEntry {
  int row;
  int column;
  V value;
};

template <>
struct MatrixEntry<void> {};

namespace detail {

/// A stored matrix has this base in the namespace `fuse`, so that argument-dependent lookup finds the
/// operators there.
using MatrixTag = MatrixEntry<void>;

/// `values` is indexed by scalar, place in the row, and row. The row is the fastest index, so that a GPU's
/// lanes read neighbouring rows together. For a sparse matrix, `columns` holds the length of each row at
/// place 0, and the columns of the row's entries at the places after it.
template <class V, bool Sparse>
struct StoredMatrix : MatrixTag {
  StoredMatrix(const Table<ScalarOf<V>, 3>& its_values, const Table<int, 2>& its_columns)
      : values(its_values), columns(its_columns) {}

  using Entry = V;
  using Real = ScalarOf<V>;
  static constexpr bool sparse = Sparse;
  Table<Real, 3> values;
  Table<int, 2> columns;
};

template <class G, class Given>
using MatrixValue = std::conditional_t<ComplexNumber<Given>, Complex<typename G::Real>, typename G::Real>;

void check_matrix_size(int size, std::int64_t longest_row);

/// Returns the indices of `keys`, ordered so that the keys increase.
std::vector<int> increasing_order(const std::vector<int>& keys);

template <class V>
std::vector<MatrixEntry<V>> sorted_by_column(const std::vector<MatrixEntry<V>>& row) {
  std::vector<int> columns(row.size());
  for (std::size_t place = 0; place < row.size(); ++place) columns[place] = row[place].column;
  std::vector<MatrixEntry<V>> sorted;
  for (const int place : increasing_order(columns)) sorted.push_back(row[place]);
  return sorted;
}

/// Puts a matrix on the grid's device. `rows[row]` must hold its entries in the order of their columns.
template <class V, bool Sparse, class G>
StoredMatrix<V, Sparse> store_matrix(const G& grid, const std::vector<std::vector<MatrixEntry<V>>>& rows) {
  const int size = static_cast<int>(rows.size());
  std::size_t longest = 1;
  for (const auto& row : rows) longest = row.size() > longest ? row.size() : longest;
  check_matrix_size(size, static_cast<std::int64_t>(longest));
  std::vector<typename G::Real> values(scalar_count<V> * longest * size);
  std::vector<int> columns((Sparse ? longest + 1 : 1) * size);
  for (int row = 0; row < size; ++row) {
    columns[row] = static_cast<int>(rows[row].size());
    for (std::size_t place = 0; place < rows[row].size(); ++place) {
      if (Sparse) columns[(place + 1) * size + row] = rows[row][place].column;
      for_each_scalar(rows[row][place].value, [&](auto scalar, int index) {
        values[(index * longest + place) * size + row] = scalar;
      });
    }
  }
  return {make_table(grid, {scalar_count<V>, static_cast<int>(longest), size}, values),
          make_table(grid, {static_cast<int>(columns.size()) / size, size}, columns)};
}

}  // namespace detail

/// A shared handle to a matrix that never changes. `V` is a real or a `Complex`.
template <class V>
using DenseMatrix = detail::StoredMatrix<V, false>;
template <class V>
using SparseMatrix = detail::StoredMatrix<V, true>;

/// Makes a matrix of `size` rows on the device of `grid`. The real or complex `values` come one row after
/// another.
template <AnyGrid G, class Given>
  requires detail::Number<Given> || detail::ComplexNumber<Given>
[[nodiscard]] DenseMatrix<detail::MatrixValue<G, Given>> make_dense_matrix(
    const G& grid, int size, const std::vector<Given>& values) try {
  using V = detail::MatrixValue<G, Given>;
  detail::check_matrix_size(size, size);
  if (values.size() != static_cast<std::size_t>(size) * size)
    detail::refuse({"make_dense_matrix: ", size, " rows call for ", size * size, " values, but ",
                    values.size(), " were given"});
  std::vector<std::vector<MatrixEntry<V>>> rows(size);
  for (int index = 0; index < size * size; ++index)
    rows[index / size].push_back({index / size, index % size, detail::convert_value<V>(values[index])});
  return detail::store_matrix<V, false>(grid, rows);
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Makes a sparse matrix of `size` rows from the entries that are not zero, in any order. Entries in the same
/// row and column add up.
template <AnyGrid G, class Given>
  requires detail::Number<Given> || detail::ComplexNumber<Given>
[[nodiscard]] SparseMatrix<detail::MatrixValue<G, Given>> make_sparse_matrix(
    const G& grid, int size, const std::vector<MatrixEntry<Given>>& entries) try {
  using V = detail::MatrixValue<G, Given>;
  detail::check_matrix_size(size, 1);
  std::vector<std::vector<MatrixEntry<V>>> rows(size);
  for (const auto& [row, column, value] : entries) {
    if (row < 0 || row >= size || column < 0 || column >= size)
      detail::refuse({"make_sparse_matrix: the entry in row ", row, " and column ", column,
                      " lies outside a matrix of ", size, " rows"});
    rows[row].push_back({row, column, detail::convert_value<V>(value)});
  }
  for (auto& row : rows) row = detail::sorted_by_column(row);
  return detail::store_matrix<V, true>(grid, rows);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/field/shared_matrix.ipp>
#endif
