// Orders the elements along a space-filling curve. Any stretch of the curve is a compact patch, so a rank
// that gets one has a short border.
#pragma once

#include <array>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/grid/mesh/sphere_elements.hpp>

namespace fuse::detail {

/// The position of a square in a rectangle of elements, or a distance along one of the rectangle's axes. The
/// member functions are for distances.
struct ElementOffset {
  int x;
  int y;

  [[nodiscard]] int length() const { return std::abs(x + y); }
  [[nodiscard]] ElementOffset times(int factor) const { return {x * factor, y * factor}; }
  [[nodiscard]] ElementOffset direction() const { return {x / length(), y / length()}; }
  /// Returns about half the distance. It is even where it can be, since the curve would need a diagonal move
  /// in a rectangle with an odd and an even side.
  [[nodiscard]] ElementOffset half() const {
    const int squares = length() / 2;
    return direction().times(squares + (length() > 2 ? squares % 2 : 0));
  }
  friend ElementOffset operator+(ElementOffset a, ElementOffset b) { return {a.x + b.x, a.y + b.y}; }
  friend ElementOffset operator-(ElementOffset a, ElementOffset b) { return {a.x - b.x, a.y - b.y}; }
};

/// Adds the squares of a rectangle of any size in the order of Hilbert's curve. The curve begins in the
/// corner `start`, and ends in the next corner in the direction `along`.
inline void fill_rectangle(ElementOffset start, ElementOffset along, ElementOffset across,
                           std::vector<ElementOffset>& squares) {
  if (along.length() == 1 || across.length() == 1) {
    const ElementOffset line = across.length() == 1 ? along : across;
    for (int step = 0; step < line.length(); ++step) squares.push_back(start + line.direction().times(step));
  } else if (2 * along.length() > 3 * across.length()) {
    fill_rectangle(start, along.half(), across, squares);
    fill_rectangle(start + along.half(), along - along.half(), across, squares);
  } else {
    const ElementOffset first = along.direction().times(along.length() / 2), rise = across.half();
    fill_rectangle(start, rise, first, squares);
    fill_rectangle(start + rise, along, across - rise, squares);
    fill_rectangle(start + (along - along.direction()) + (rise - rise.direction()), rise.times(-1),
                   first - along, squares);
  }
}

/// How the curve crosses a panel of the cube. It enters at `corner`, which is given by two signs, and leaves
/// at the next corner along one of the panel's axes.
struct Crossing {
  int panel;
  ElementOffset corner;
  bool along_x;

  [[nodiscard]] std::array<int, 3> entry() const { return on_panel(panel, 1, corner.x, corner.y); }
  [[nodiscard]] std::array<int, 3> exit() const {
    return on_panel(panel, 1, along_x ? -corner.x : corner.x, along_x ? corner.y : -corner.y);
  }
};

/// Adds the remaining panels to `path` in their order, so that the curve enters each at the corner where it
/// left the one before. Returns whether that was possible.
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

/// Returns the numbers of the elements in the order of the curve. Independent columns each count as an
/// element, and keep their order.
FUSE_DETAIL_SETUP std::vector<int> element_curve(const Columns& columns) {
  const int edge = elements_of(columns).per_edge, rows = elements_of(columns).box_rows;
  std::vector<int> curve(edge == 0 ? columns.count() : 0);
  std::iota(curve.begin(), curve.end(), 0);
  const auto add = [&](int first, ElementOffset start, ElementOffset along, ElementOffset across) {
    std::vector<ElementOffset> squares;
    fill_rectangle(start, along, across, squares);
    for (const ElementOffset square : squares) curve.push_back(first + square.x + edge * square.y);
  };
  if (rows != 0) {
    edge >= rows ? add(0, {0, 0}, {edge, 0}, {0, rows}) : add(0, {0, 0}, {0, rows}, {edge, 0});
  } else if (edge != 0) {
    std::vector<Crossing> path;
    join_panels(path);
    for (const auto& [panel, corner, along_x] : path) {
      const ElementOffset x{-corner.x * edge, 0}, y{0, -corner.y * edge};
      add(panel * edge * edge, {corner.x < 0 ? 0 : edge - 1, corner.y < 0 ? 0 : edge - 1}, along_x ? x : y,
          along_x ? y : x);
    }
  }
  return curve;
}

}  // namespace fuse::detail
