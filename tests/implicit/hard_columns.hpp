// Puts a seeded system in each column of a grid, and checks that each is solved accurately or reported.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <fuse/fuse.hpp>
#include <iterator>
#include <string>
#include <vector>

#include "implicit/hard_systems.hpp"
#include "implicit/variables.hpp"

namespace fuse::testing {

/// The column that the next wait reports for its solve, or -1.
template <AnyGrid G>
std::int64_t failed_column(const G& grid) {
  try {
    synchronize(grid);
  } catch (const KernelError& error) {
    EXPECT_NE(std::string(error.what()).find("singular"), std::string::npos) << error.what();
    return error.column();
  }
  return -1;
}

/// Each sets a rare trap for one of the tests' patterns. In order, in groups of three, two, two and two:
/// the right side of a Schur complement cancels to zero; a pivot between two runs is huge and all rounding
/// error; the signs of an estimate miss such a pivot that is small; the dense solution needs refinement.
inline constexpr int rare_seeds[] = {927, 3919, 4079, 5783, 21847, 1950, 11655, 3607, 7319};

template <Precision Real>
class HardColumns {
 public:
  /// FUSE_TEST_SYSTEMS multiplies the number of columns, for a longer search.
  HardColumns(const Device& device, const Pattern& pattern, int columns)
      : grid(Columns(columns * repeats() + std::ssize(rare_seeds)), uniform_levels(pattern.levels, 0, 1),
             device),
        chosen(make_field<bool>(grid, surface)),
        pattern_(pattern) {
    for (int column = 0; column < columns * repeats(); ++column)
      systems_.emplace_back(pattern_, column + 1'000'000 * pattern.levels);
    for (const int seed : rare_seeds) systems_.emplace_back(pattern_, seed + 1'000'000 * pattern.levels);
  }
  HardColumns(const HardColumns&) = delete;

  Grid<Real> grid;
  /// The mask under which to solve.
  Field<Grid<Real>, Surface, bool> chosen;

  /// Entries outside the column are NaN.
  template <int First, int Last, LevelLocation Rows, LevelLocation From>
  [[nodiscard]] auto block(Rows rows, From /*columns*/, int equation = 0, int variable = 0) const {
    using Row = BandRow<Real, First, Last, From>;
    return make_field<Row>(grid, rows).fill([&](const Position& at) {
      Row row{};
      for (int offset = First; offset <= Last; ++offset) {
        const int level = at.level + offset;
        row[offset - First] =
            level < 0 || level >= grid.count(From{})
                ? NAN
                : systems_[at.column].matrix[index(at.level, equation)][index(level, variable)];
      }
      return row;
    });
  }

  template <LevelLocation L>
  [[nodiscard]] auto right(L location, int equation = 0) const {
    return make_field(grid, location).fill([&](const Position& at) {
      return systems_[at.column].right[index(at.level, equation)];
    });
  }

  /// `solve()` solves the chosen columns, and `solution()` reads each variable.
  void check(const std::function<void()>& solve,
             const std::function<std::vector<std::vector<Real>>()>& solution) const {
    chosen.fill([](const Position&) { return true; });
    solve();
    const std::int64_t first_reported = failed_column(grid);
    const std::vector<std::vector<Real>> values = solution();
    const int columns = static_cast<int>(systems_.size());
    std::vector<int> failed;
    for (int column = 0; column < columns; ++column) {
      const HardSystem<Real>& system = systems_[column];
      std::vector<double> x(pattern_.size());
      int points = 0, nans = 0;
      for (int i = 0; i < pattern_.size(); ++i) {
        if (!pattern_.exists(i)) continue;
        const std::vector<Real>& variable = values[i % pattern_.variables()];
        x[i] = variable[column * (variable.size() / columns) + i / pattern_.variables()];
        ++points;
        nans += std::isnan(x[i]);
      }
      if (nans == 0) {
        const double error = system.error_of(x);
        SCOPED_TRACE("column " + std::to_string(column) + " of kind " +
                     std::to_string(static_cast<int>(system.kind)));
        EXPECT_LE(error,
                  system.is_easy() ? 1e3 * std::numeric_limits<Real>::epsilon() : system.singular_tolerance);
        if (error > system.tolerance) {
          EXPECT_LE(system.error_of(x, 32), system.tolerance);
        }
      } else {
        EXPECT_EQ(nans, points) << "column " << column;
        EXPECT_FALSE(system.is_sound())
            << "column " << column << " of kind " << static_cast<int>(system.kind);
        failed.push_back(column);
      }
    }
    EXPECT_LT(failed.size(), columns / 2);
    expect_reports(solve, failed, first_reported);
  }

 private:
  static int repeats() {
    const char* text = std::getenv("FUSE_TEST_SYSTEMS");
    return text == nullptr ? 1 : std::stoi(text);
  }

  [[nodiscard]] int index(int level, int variable) const { return level * pattern_.variables() + variable; }

  /// A call reports only its first failure, so a sample of the others are solved alone.
  void expect_reports(const std::function<void()>& solve, const std::vector<int>& failed,
                      std::int64_t first_reported) const {
    EXPECT_TRUE(failed.empty() || std::binary_search(failed.begin(), failed.end(), first_reported));
    for (std::size_t sample = 0; sample < failed.size(); sample += failed.size() / 16 + 1) {
      chosen.fill([&](const Position& at) { return at.column == failed[sample]; });
      solve();
      EXPECT_EQ(failed_column(grid), failed[sample]);
    }
    chosen.fill(
        [&](const Position& at) { return !std::binary_search(failed.begin(), failed.end(), at.column); });
    solve();
    EXPECT_EQ(failed_column(grid), -1) << "a column that has a solution is not reported";
  }

  Pattern pattern_;
  std::vector<HardSystem<Real>> systems_;
};

template <Precision Real, int Width>
void expect_band_right_or_reported(const Device& device, int levels, int columns) {
  const HardColumns<Real> hard(device, {levels, {false}, {{Reach{-Width, Width}}}}, columns);
  const auto matrix = hard.template block<-Width, Width>(centers, centers);
  const auto right = hard.right(centers), x = make_like(right);
  hard.check([&] { materialize(when(hard.chosen, into(x) = solve(matrix, right))); },
             [&] { return std::vector<std::vector<Real>>{x.to_host()}; });
}

/// For one variable on centres and one on faces. `first_row(hard)` gives the blocks of the first, which reach
/// as far as `own` and `across` say.
template <Precision Real, class FirstRow>
void expect_blocks_right_or_reported(const Device& device, int levels, int columns, Reach own, Reach across,
                                     double multiple, const FirstRow& first_row) {
  const HardColumns<Real> hard(
      device, {levels, {false, true}, {{own, across}, {Reach{-1, 0}, Reach{-1, 1}}}, multiple}, columns);
  const Two right{hard.right(centers, 0), hard.right(faces, 1)};
  const auto x = make_like(right);
  const auto matrix =
      block_matrix(x, Two{first_row(hard), Two{hard.template block<-1, 0>(faces, centers, 1, 0),
                                               hard.template block<-1, 1>(faces, faces, 1, 1)}});
  hard.check([&] { materialize(when(hard.chosen, into(x) = solve(matrix, right))); },
             [&] { return std::vector<std::vector<Real>>{x.a.to_host(), x.b.to_host()}; });
}

}  // namespace fuse::testing
