// Seeded linear systems, easy and hard, as dense matrices, and the test of whether a solution is accurate.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

#include "implicit/dense.hpp"

namespace fuse::testing {

/// The offsets that a block holds. The default is an absent block.
struct Reach {
  int first = 1;
  int last = 0;
};

/// Unknowns are numbered level by level, and by variable within a level.
struct Pattern {
  int levels;
  std::vector<bool> on_faces;
  std::vector<std::vector<Reach>> blocks;
  /// If not zero, the first variable's own block is this multiple of the identity.
  double multiple = 0;

  [[nodiscard]] int variables() const { return static_cast<int>(blocks.size()); }
  [[nodiscard]] int size() const { return (levels + 1) * variables(); }
  [[nodiscard]] bool exists(int unknown) const {
    return unknown / variables() < levels || on_faces[unknown % variables()];
  }

  /// The unknowns in an equation.
  [[nodiscard]] std::vector<int> columns_of(int row) const {
    std::vector<int> columns;
    for (int variable = 0; variable < variables() && exists(row); ++variable) {
      const Reach reach = blocks[row % variables()][variable];
      for (int offset = reach.first; offset <= reach.last; ++offset) {
        const int column = (row / variables() + offset) * variables() + variable;
        if (column >= 0 && column < size() && exists(column)) columns.push_back(column);
      }
    }
    return columns;
  }
};

/// The first two are well-conditioned, and the first three must not be refused.
enum class Kind {
  dominant,
  badly_scaled,
  stiff,
  random,
  small_pivot,
  nearly_singular,
  singular_blocks,
  cancelling
};
inline constexpr int kind_count = 8;

enum class RightSide { random, consistent, one_point, zero };

/// The entries are numbers of the type `Real`.
template <class Real>
class HardSystem {
 public:
  static constexpr bool is_float = std::is_same_v<Real, float>;
  /// What a solve may lose, and the most that an ill-conditioned matrix may add to that.
  static constexpr double tolerance = is_float ? 1e-3 : 1e-8;
  static constexpr double singular_tolerance = is_float ? 1e-1 : 1e-2;

  HardSystem(const Pattern& pattern, int seed)
      : kind(static_cast<Kind>(seed % kind_count)),
        matrix(dense_zeros(pattern.size(), pattern.size())),
        right(pattern.size()),
        pattern_(&pattern),
        generator_(seed) {
    for (int row = 0; row < size(); ++row) columns_.push_back(pattern.columns_of(row));
    kind == Kind::stiff ? fill_stiff() : fill_matrix();
    std::vector<double> row_scales(size(), 1), column_scales(size(), 1);
    if (kind == Kind::badly_scaled || seed / kind_count % 3 == 0) choose_scales(row_scales, column_scales);
    constexpr RightSide sides[] = {RightSide::random,     RightSide::consistent, RightSide::one_point,
                                   RightSide::consistent, RightSide::random,     RightSide::consistent,
                                   RightSide::random,     RightSide::zero};
    fill_right(sides[seed / kind_count % 8]);
    const double scale = kind == Kind::badly_scaled ? power_of_ten(-digits, digits) : 1;
    for (int row = 0; row < size(); ++row) {
      if (pattern.multiple != 0 && row % pattern.variables() == 0 && pattern.exists(row))
        row_scales[row] = pattern.multiple / (matrix[row][row] * column_scales[row]);
      for (const int column : columns_[row])
        matrix[row][column] =
            static_cast<Real>(row_scales[row] * matrix[row][column] * column_scales[column]);
      right[row] = static_cast<Real>(scale * row_scales[row] * right[row]);
    }
    column_scales_ = column_scales;
  }

  [[nodiscard]] bool is_easy() const { return kind <= Kind::badly_scaled; }
  [[nodiscard]] bool is_sound() const { return kind <= Kind::stiff; }

  /// As docs/solves.md measures it: what the errors do to an equation, over what the variables would do to it
  /// if each had its largest value. With one variable, the largest error over the largest value.
  /// What `roundings` errors in each term of each equation could cause is not counted.
  [[nodiscard]] double error_of(const std::vector<double>& x, int roundings = 0) const {
    const int count = pattern_->variables();
    const std::vector<long double> want = refined_solution();
    const std::vector<long double> excused = effect_of_rounding(want, roundings);
    std::vector<long double> sizes(count, std::numeric_limits<Real>::min() / tolerance);
    for (int i = 0; i < size(); ++i) {
      sizes[i % count] = std::max(sizes[i % count], std::abs(want[i]));
      if (i % count == 0 && std::abs(pattern_->multiple) == 1)
        sizes[0] = std::max<long double>(sizes[0], std::abs(right[i]));
    }
    double worst = 0;
    for (int row = 0; row < size(); ++row) {
      if (!pattern_->exists(row)) continue;
      long double errors = 0, terms = 0;
      for (const int column : columns_[row]) {
        const double weight = count == 1 ? column == row : std::abs(matrix[row][column]);
        errors += weight * std::max<long double>(std::abs(x[column] - want[column]) - excused[column], 0);
        terms += weight * sizes[column % count];
      }
      if (!(errors <= worst * terms)) worst = std::isnan(errors / terms) ? INFINITY : errors / terms;
    }
    return worst;
  }

  Kind kind;
  Dense matrix;
  std::vector<double> right;

 private:
  /// A little more than the precision has.
  static constexpr double digits = is_float ? 9 : 18;

  [[nodiscard]] int size() const { return pattern_->size(); }
  double uniform(double low = -1, double high = 1) {
    return low + (high - low) * static_cast<double>(generator_() >> 11) * 0x1p-53;
  }
  double power_of_ten(double low, double high) { return std::pow(10, uniform(low, high)); }
  double sign() { return uniform() < 0 ? -1 : 1; }
  int any_equation() { return static_cast<int>(uniform(0, pattern_->levels * pattern_->variables())); }

  void fill_matrix() {
    const int count = pattern_->variables();
    const bool singular = kind == Kind::nearly_singular || kind == Kind::singular_blocks;
    // A matrix whose rows add up to zero is singular, and stays so when unknowns change their signs.
    const double spread = uniform(0, 3), flips = uniform(-1, 1);
    std::vector<double> signs(size()), shifts(count);
    for (double& each : signs) each = flips < 0 ? 1 : sign();
    for (double& each : shifts) each = sign() * power_of_ten(-digits, 0);
    for (int row = 0; row < size(); ++row) {
      double sum = 0;
      for (const int column : columns_[row]) {
        if (column == row) continue;
        const double entry = singular ? -power_of_ten(-spread, 0) : uniform();
        matrix[row][column] = entry * signs[row] * signs[column];
        if (kind != Kind::singular_blocks || column % count == row % count) sum += std::abs(entry);
      }
      matrix[row][row] = sum == 0   ? 1
                         : singular ? sum * (1 + shifts[kind == Kind::nearly_singular ? 0 : row % count])
                         : kind == Kind::random ? uniform()
                                                : sign() * (sum + uniform(0.5, 1));
    }
    if (kind == Kind::small_pivot) {
      // Elimination starts afresh at a multiple of 8 or 9 levels, and in each diagonal block.
      for (const int row : {any_equation(), 0, 8 * count, 9 * count}) {
        if (row < size() && pattern_->exists(row) && uniform() < 0)
          matrix[row][row] *= power_of_ten(-digits, 0);
      }
    }
    if (kind == Kind::cancelling) cancel(power_of_ten(0, digits));
  }

  /// An implicit step between closed ends: of diffusion, of hyperdiffusion if the band is wide, and of waves
  /// if there are two variables.
  void fill_stiff() {
    const int count = pattern_->variables();
    const bool wide = pattern_->blocks[0][0].last == 2;
    const double stiffness = power_of_ten(0, (is_float ? 4.7 : 12) - (wide || count > 1 ? 1 : 0));
    const std::vector<double> difference = wide ? std::vector{0.5, -1.0, 0.5} : std::vector{-1.0, 1.0};
    const int points = static_cast<int>(difference.size());
    for (int row = 0; row < size(); ++row) {
      if (!pattern_->exists(row)) continue;
      matrix[row][row] += 1;
      const int last = row + (points - 1) * count;
      if (last >= size() || !pattern_->exists(last) || pattern_->blocks[row % count][row % count].last < 1)
        continue;
      const double conductance = stiffness * uniform(0.3, 1);
      for (int i = 0; i < points; ++i) {
        for (int j = 0; j < points; ++j)
          matrix[row + i * count][row + j * count] += conductance * difference[i] * difference[j];
      }
    }
    const double speed = std::sqrt(stiffness);
    for (int face = 3; count == 2 && face < size() - 2; face += 2) {
      for (const int center : {face - 3, face - 1}) {
        matrix[face][center] = center == face - 1 ? speed : -speed;
        if (pattern_->blocks[0][1].first == 0) matrix[center][face] = -matrix[face][center];
      }
    }
  }

  /// Adds to the matrix what eliminating some unknowns will take off it again, after making that large. These
  /// unknowns are the first of two variables, or else a single one.
  void cancel(double factor) {
    const int only = pattern_->variables() == 1 ? any_equation() : -1;
    for (int pivot = 0; pivot < size(); ++pivot) {
      if (only >= 0 ? pivot != only : pivot % 2 != 0) continue;
      for (const int row : rows_holding(pivot)) {
        matrix[row][pivot] *= factor;
        for (const int column : columns_[row]) {
          if (only >= 0 ? column > pivot : column % 2 != 0)
            matrix[row][column] += matrix[row][pivot] * matrix[pivot][column] / matrix[pivot][pivot];
        }
      }
    }
  }

  /// The equations from which `pivot` is eliminated.
  [[nodiscard]] std::vector<int> rows_holding(int pivot) const {
    std::vector<int> rows;
    for (int row = 0; row < size(); ++row) {
      if (matrix[row][pivot] != 0 && (pattern_->variables() == 1 ? row > pivot : row % 2 != 0))
        rows.push_back(row);
    }
    return rows;
  }

  /// Each row has a scale of its own, and so has each variable, or each level of a single one.
  void choose_scales(std::vector<double>& rows, std::vector<double>& columns) {
    const int count = pattern_->variables();
    const double whole =
        pattern_->multiple != 0 ? 1 : power_of_ten(is_float ? -10 : -200, is_float ? 10 : 200);
    for (int i = 0; i < size(); ++i) {
      rows[i] = whole * power_of_ten(-digits / 2, digits / 2);
      columns[i] = i < count || count == 1 ? power_of_ten(-4, 4) : columns[i - count];
    }
  }

  void fill_right(RightSide side) {
    std::vector<double> x(size());
    for (double& each : x) each = uniform();
    for (int row = 0; row < size(); ++row) {
      if (side == RightSide::random && pattern_->exists(row)) right[row] = x[row];
      for (const int column : columns_[row]) {
        if (side == RightSide::consistent) right[row] += matrix[row][column] * x[column];
      }
    }
    const int count = pattern_->variables();
    for (int variable = 0; variable < count && side == RightSide::one_point; ++variable)
      right[any_equation() / count * count + variable] = 1;
  }

  /// |inverse of A| (|A| |x| + |b|), times that many rounding errors.
  [[nodiscard]] std::vector<long double> effect_of_rounding(const std::vector<long double>& x,
                                                            int roundings) const {
    std::vector<long double> effect(size());
    for (int row = 0; row < size() && roundings > 0; ++row) {
      std::vector<double> terms(size());
      terms[row] = std::abs(right[row]);
      for (const int column : columns_[row])
        terms[row] += static_cast<double>(std::abs(matrix[row][column] * x[column]));
      const std::vector<long double> moved = exact_solution(terms);
      for (int i = 0; i < size(); ++i)
        effect[i] += roundings * std::numeric_limits<Real>::epsilon() * std::abs(moved[i]);
    }
    return effect;
  }

  /// Row exchanges can carry the rounding errors of large unknowns into the equations of small ones, and a
  /// long double does not always have the digits for that.
  [[nodiscard]] std::vector<long double> refined_solution() const {
    std::vector<long double> x = exact_solution(right);
    for (int step = 0; step < 3; ++step) {
      std::vector<double> residual(size());
      for (int row = 0; row < size(); ++row) {
        long double left = right[row], terms = std::abs(left);
        for (const int column : columns_[row]) {
          left -= matrix[row][column] * x[column];
          terms += std::abs(matrix[row][column] * x[column]);
        }
        if (std::abs(left) > std::numeric_limits<Real>::epsilon() / 100 * terms)
          residual[row] = static_cast<double>(left);
      }
      const std::vector<long double> correction = exact_solution(residual);
      for (int i = 0; i < size(); ++i) x[i] += correction[i];
    }
    return x;
  }

  /// With rows and columns of size 1, so that pivots are chosen well.
  [[nodiscard]] std::vector<long double> exact_solution(const std::vector<double>& given) const {
    std::vector<long double> side(size());
    if (given == std::vector<double>(size())) return side;
    std::vector<std::vector<long double>> scaled(size(), side);
    for (int row = 0; row < size(); ++row) {
      long double largest = 0;
      for (const int column : columns_[row])
        largest = std::max<long double>(largest, std::abs(matrix[row][column] / column_scales_[column]));
      if (largest == 0) largest = scaled[row][place_of(row)] = 1;
      for (const int column : columns_[row]) scaled[row][place_of(column)] = matrix[row][column] / largest;
      side[row] = given[row] / largest;
    }
    const std::vector<long double> x = dense_solve(std::move(scaled), side);
    for (int unknown = 0; unknown < size(); ++unknown) side[unknown] = x[place_of(unknown)];
    return side;
  }

  /// If the first variable does not need the second, it is eliminated last. Exchanges would otherwise mix the
  /// two blocks, whose conditions together can be too much for a long double.
  [[nodiscard]] int place_of(int unknown) const {
    const bool one_way =
        pattern_->variables() == 2 && pattern_->blocks[0][1].first > pattern_->blocks[0][1].last;
    return one_way ? unknown / 2 + (unknown % 2 == 0 ? size() / 2 : 0) : unknown;
  }

  const Pattern* pattern_;
  std::mt19937_64 generator_;
  std::vector<std::vector<int>> columns_;
  std::vector<double> column_scales_;
};

}  // namespace fuse::testing
