// A space-filling curve through the elements, so that any stretch of it is a compact patch.
#pragma once

#include <array>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/grid/mesh/cubed_sphere.hpp>

namespace fuse::detail {

/// A cell, or a distance along one axis.
struct Cell {
  int x;
  int y;

  [[nodiscard]] int length() const { return std::abs(x + y); }
  [[nodiscard]] Cell times(int factor) const { return {x * factor, y * factor}; }
  [[nodiscard]] Cell unit() const { return {x / length(), y / length()}; }
  /// Even where it can be, since a rectangle with an odd and an even side needs a diagonal step.
  [[nodiscard]] Cell half() const {
    const int cells = length() / 2;
    return unit().times(cells + (length() > 2 ? cells % 2 : 0));
  }
  friend Cell operator+(Cell a, Cell b) { return {a.x + b.x, a.y + b.y}; }
  friend Cell operator-(Cell a, Cell b) { return {a.x - b.x, a.y - b.y}; }
};

/// Hilbert's curve for a rectangle of any size. It starts at a corner, and ends at the next one `along`.
inline void fill_rectangle(Cell start, Cell along, Cell across, std::vector<Cell>& cells) {
  if (along.length() == 1 || across.length() == 1) {
    const Cell line = across.length() == 1 ? along : across;
    for (int step = 0; step < line.length(); ++step) cells.push_back(start + line.unit().times(step));
  } else if (2 * along.length() > 3 * across.length()) {
    fill_rectangle(start, along.half(), across, cells);
    fill_rectangle(start + along.half(), along - along.half(), across, cells);
  } else {
    const Cell first = along.unit().times(along.length() / 2), rise = across.half();
    fill_rectangle(start, rise, first, cells);
    fill_rectangle(start + rise, along, across - rise, cells);
    fill_rectangle(start + (along - along.unit()) + (rise - rise.unit()), rise.times(-1), first - along,
                   cells);
  }
}

/// How the curve crosses a panel: from a corner, given by two signs, along one of the panel's axes.
struct Crossing {
  int panel;
  Cell corner;
  bool along_x;

  [[nodiscard]] std::array<int, 3> entry() const { return on_panel(panel, 1, corner.x, corner.y); }
  [[nodiscard]] std::array<int, 3> exit() const {
    return on_panel(panel, 1, along_x ? -corner.x : corner.x, along_x ? corner.y : -corner.y);
  }
};

/// Adds the remaining panels in their order, each entered at the corner where the one before is left.
inline bool join_panels(std::vector<Crossing>& path) {
  if (path.size() == 6) return true;
  for (int way = 0; way < 8; ++way) {
    const Crossing next{static_cast<int>(path.size()), {way % 2 * 2 - 1, way / 2 % 2 * 2 - 1}, way < 4};
    if (!path.empty() && path.back().exit() != next.entry()) continue;
    path.push_back(next);
    if (join_panels(path)) return true;
    path.pop_back();
  }
  return false;
}

/// Independent columns each count as an element, and keep their order.
FUSE_DETAIL_SETUP std::vector<int> element_curve(const Columns& columns) {
  const int edge = elements_of(columns).per_edge, rows = elements_of(columns).box_rows;
  std::vector<int> curve(edge == 0 ? columns.count() : 0);
  std::iota(curve.begin(), curve.end(), 0);
  const auto add = [&](int first, Cell start, Cell along, Cell across) {
    std::vector<Cell> cells;
    fill_rectangle(start, along, across, cells);
    for (const Cell cell : cells) curve.push_back(first + cell.x + edge * cell.y);
  };
  if (rows != 0) {
    edge >= rows ? add(0, {0, 0}, {edge, 0}, {0, rows}) : add(0, {0, 0}, {0, rows}, {edge, 0});
  } else if (edge != 0) {
    std::vector<Crossing> path;
    join_panels(path);
    for (const auto& [panel, corner, along_x] : path) {
      const Cell x{-corner.x * edge, 0}, y{0, -corner.y * edge};
      add(panel * edge * edge, {corner.x < 0 ? 0 : edge - 1, corner.y < 0 ? 0 : edge - 1}, along_x ? x : y,
          along_x ? y : x);
    }
  }
  return curve;
}

}  // namespace fuse::detail
