// Seeded banded systems, and their solutions by dense elimination.
#pragma once

#include <algorithm>
#include <cstddef>
#include <fuse/fuse.hpp>
#include <limits>
#include <numeric>
#include <type_traits>
#include <vector>

#include "implicit/dense.hpp"
#include "implicit/seeded.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The active cells of a column.
struct Span {
  int first;
  int cells;

  [[nodiscard]] bool has(int k, bool on_faces) const {
    return cells > 0 && k >= first && k < first + cells + (on_faces ? 1 : 0);
  }
};

inline std::vector<Span> whole_columns(int levels, int columns = 3) {
  return std::vector<Span>(columns, Span{0, levels});
}

inline std::vector<Span> every_span(int levels) {
  std::vector<Span> spans;
  for (int first = 0; first <= levels; ++first) {
    for (int cells = 0; first + cells <= levels; ++cells) spans.push_back({first, cells});
  }
  return spans;
}

/// Each count up to a few runs of the solver, and then `tall`.
inline std::vector<int> level_counts_and(const std::vector<int>& tall) {
  std::vector<int> counts(40);
  std::iota(counts.begin(), counts.end(), 1);
  counts.insert(counts.end(), tall.begin(), tall.end());
  return counts;
}

/// A field of scalars or of a matrix's rows, on the host. The default is an absent block.
struct HostBand {
  HostBand() = default;

  template <class F>
  // NOLINTNEXTLINE(google-explicit-constructor): systems are written as lists of fields
  HostBand(const F& field)
      : on_faces(std::is_same_v<typename F::Location, Faces>),
        rows(field.grid().count(typename F::Location{})) {
    using V = typename F::Value;
    for (const V& value : field.to_host()) {
      if constexpr (std::is_floating_point_v<V>) {
        entries.push_back({value});
      } else {
        first = V::first;
        entries.emplace_back(value.entries, value.entries + V::size);
      }
    }
    points = static_cast<int>(entries.size() / rows / field.grid().columns().count());
  }

  /// A field without an extra axis is the same at all its points.
  [[nodiscard]] const std::vector<double>& at(int column, int point, int k) const {
    return entries[(column * points + point % points) * rows + k];
  }

  bool on_faces = false;
  int rows = 0;
  int points = 1;
  int first = 0;
  Dense entries;
};

/// Its fields hold NaN wherever a solve has no business to look.
template <Precision Real>
class Systems {
 public:
  Systems(const Device& device, int levels, const std::vector<Span>& spans)
      : grid(Columns(static_cast<int>(spans.size())), uniform_levels(levels, 0, 1), device), spans_(spans) {}

  Grid<Real> grid;

  [[nodiscard]] auto active_grid() const {
    const auto first = make_field<int>(grid, surface), last = make_field<int>(grid, surface);
    first.fill([&](const Position& at) { return spans_[at.column].first; });
    last.fill([&](const Position& at) { return spans_[at.column].first + spans_[at.column].cells - 1; });
    return with_active_levels(grid, first, last);
  }

  template <LevelLocation L, class... Axis>
  [[nodiscard]] auto values(L location, Axis... axis) {
    const int seed = ++seed_;
    return make_field(grid, location, axis...).fill([&](const Position& at) {
      return spans_[at.column].has(at.level, std::is_same_v<L, Faces>) ? noise(at, seed) : not_a_number;
    });
  }

  /// Entries are below 1, but for `dominance` that is added to the diagonal.
  template <int First, int Last, LevelLocation Rows, LevelLocation From, class... Axis>
  [[nodiscard]] auto band(Rows rows, From /*columns*/, double dominance, Axis... axis) {
    using Row = BandRow<Real, First, Last, From>;
    const int seed = 100 * ++seed_;
    return make_field<Row>(grid, rows, axis...).fill([&](const Position& at) {
      const Span span = spans_[at.column];
      Row row{};
      for (int offset = First; offset <= Last; ++offset) {
        const bool exists = span.has(at.level, std::is_same_v<Rows, Faces>) &&
                            span.has(at.level + offset, std::is_same_v<From, Faces>);
        row[offset - First] =
            exists ? noise(at, seed + offset) + (offset == 0 ? dominance : 0) : not_a_number;
      }
      return row;
    });
  }

  /// The scaled error of `solution`, which must still be zero outside the active levels.
  [[nodiscard]] double error(const std::vector<std::vector<HostBand>>& blocks,
                             const std::vector<HostBand>& right,
                             const std::vector<HostBand>& solution) const {
    const int count = static_cast<int>(right.size());
    std::vector<double> got, want;
    for (int column = 0; column < static_cast<int>(spans_.size()); ++column) {
      for (int point = 0; point < solution[0].points; ++point) {
        const std::vector<double> x = solve_column(blocks, right, column, point);
        for (int i = 0; i < count; ++i) {
          for (int k = 0; k < solution[i].rows; ++k) {
            got.push_back(solution[i].at(column, point, k)[0]);
            want.push_back(x[k * count + i]);
          }
        }
      }
    }
    return scaled_error(got, want);
  }

 private:
  /// The variables alternate. One without a point at a level is zero there.
  [[nodiscard]] std::vector<double> solve_column(const std::vector<std::vector<HostBand>>& blocks,
                                                 const std::vector<HostBand>& right, int column,
                                                 int point) const {
    const int count = static_cast<int>(right.size()), size = count * grid.count(faces);
    const Span span = spans_[column];
    Dense matrix = dense_zeros(size, size);
    std::vector<double> side(size);
    for (int row = 0; row < size; ++row) {
      const int k = row / count, i = row % count;
      if (!span.has(k, right[i].on_faces)) {
        matrix[row][row] = 1;
        continue;
      }
      side[row] = right[i].at(column, point, k)[0];
      for (int j = 0; j < count; ++j) {
        if (blocks[i][j].entries.empty()) continue;
        int level = k + blocks[i][j].first;
        for (const double entry : blocks[i][j].at(column, point, k)) {
          if (span.has(level, right[j].on_faces)) matrix[row][level * count + j] = entry;
          ++level;
        }
      }
    }
    return dense_solve(std::move(matrix), side);
  }

  std::vector<Span> spans_;
  int seed_ = 0;
};

}  // namespace fuse::testing
