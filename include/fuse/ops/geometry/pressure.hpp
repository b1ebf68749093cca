// Grids whose faces have pressures, and the geometry that follows from those.
//
// Pressure is a second coordinate beside the height, and does not replace it. The operators in height
// therefore keep their meaning and their signs on such a grid.
#pragma once

#include <concepts>
#include <utility>

#include <fuse/kernel/geometry/pressure.hpp>
#include <fuse/ops/geometry/derived_grids.hpp>

namespace fuse {
namespace detail {

/// Reads the pressures at the faces of `grid`.
template <class G>
auto face_pressures(const G& grid) {
  static_assert(TraitsOf<G>::has_pressure,
                "fuse: this grid has no pressure; derive one with air = with_pressure(p), where p lies on "
                "faces, and bring each value to it with on_grid(air, x)");
  const GridPointer& data = Access::inside(grid);
  return Expr<G, Read<typename G::Real, Place::faces>, typename TraitsOf<G>::Stages>(
      capture_on(data, data->overlay.face_pressures));
}

}  // namespace detail

/// The grid of the expression `at_faces`, with its values as the pressures at the faces. For hybrid levels,
/// pass `A + B * ps`. The heights stay as they were. A pressure that is negative, not finite or higher than
/// the one under it is reported as a `KernelError`.
template <Expression Pressures>
[[nodiscard]] auto with_pressure(const Pressures& at_faces) {
  using G = typename Pressures::Grid;
  detail::check_has_ends<G>();
  static_assert(
      detail::place_of<Pressures> == detail::Place::faces,
      "fuse::with_pressure takes the pressure on faces, such as A + B * ps with profiles A and B on "
      "faces; for layers dp on centres, write with_pressure_thickness(dp, p_top)");
  const auto given = detail::lift_real<G>(at_faces);
  using Given = typename decltype(given)::Tree;
  static_assert(std::floating_point<typename Given::Value> && Given::width == 1,
                "fuse::with_pressure: a pressure is a real scalar without an extra axis, and cannot be "
                "differentiated; hold it fixed with frozen(p)");
  detail::check_defined<Given>();
  // The check reads each pressure twice, and must get the same bits both times.
  const auto once = detail::staged(given, detail::StageReason::helper, "pressure");
  const auto stored = detail::sound_values(
      detail::assemble<detail::SoundPressure<typename decltype(once)::Tree>>(once), "pressure",
      "with_pressure: pressures must be finite, at least 0, and fall with the level, which counts from the "
      "bottom; one does not");
  auto grid = detail::derive_grid(stored.capture->grid);
  grid->overlay.face_pressures = stored.capture;
  using Result = detail::DerivedGrid<G, detail::Change::pressure, typename decltype(stored)::Stages>;
  return detail::Access::make<Result>(detail::GridPointer(std::move(grid)));
}

/// The grid of the expression `cells`, with its values as the fall in pressure across each cell. The highest
/// active face has the pressure `top`, which is a number or a surface value.
template <Expression Thickness, Operand Top>
[[nodiscard]] auto with_pressure_thickness(const Thickness& cells, const Top& top) {
  using G = typename Thickness::Grid;
  const auto stored = detail::stored_geometry<detail::Place::centers, G>(
      cells, "pressure thickness", "with_pressure_thickness: a thickness is negative or not finite");
  return with_pressure(detail::make_scan<detail::Place::faces, Downward>("pressure", detail::Add{}, stored,
                                                                         detail::lift_real<G>(top)));
}

/// Says what to write if the top is left out.
template <Expression Thickness>
auto with_pressure_thickness(const Thickness& cells) {
  static_assert(detail::never<Thickness>,
                "fuse::with_pressure_thickness also needs the pressure at the top; write "
                "with_pressure_thickness(dp, p_top)");
  return cells.grid();
}

/// The pressure at each face or centre. That at a centre is the mean of its two faces.
template <AnyGrid G, LevelLocation L>
[[nodiscard]] auto pressure(const G& grid, L /*location*/) {
  if constexpr (L::place == detail::Place::faces) {
    return detail::face_pressures(grid);
  } else {
    return detail::across_cells<detail::Mean>(detail::face_pressures(grid));
  }
}

/// The fall in pressure across a cell, or at a face between the two centres beside it. It is never negative.
/// An end face takes the value of its cell.
template <AnyGrid G, LevelLocation L>
[[nodiscard]] auto pressure_thickness(const G& grid, L /*location*/) {
  const auto cells = detail::across_cells<detail::FallAcross>(detail::face_pressures(grid));
  if constexpr (L::place == detail::Place::faces) {
    return detail::assemble<detail::BetweenCells<typename decltype(cells)::Tree>>(cells);
  } else {
    return cells;
  }
}

/// The grid of the expression `scale_height`, with the heights at which its pressures are in hydrostatic
/// balance. The scale height is R T / g in each cell. The lowest active face lies at the height `ground`,
/// which is a number or a surface value. The result keeps the pressures, and so has both coordinates.
template <Expression ScaleHeight, Operand Ground>
[[nodiscard]] auto with_hydrostatic_heights(const ScaleHeight& scale_height, const Ground& ground) {
  using G = typename ScaleHeight::Grid;
  const auto depths =
      detail::across_cells<detail::ScaleHeightsAcross>(detail::face_pressures(scale_height.grid()));
  const auto scales = detail::placed<detail::Place::centers, G>(detail::lift_real<G>(scale_height));
  using Given = typename decltype(scales)::Tree;
  static_assert(std::floating_point<typename Given::Value> && Given::width == 1,
                "fuse::with_hydrostatic_heights: a scale height is a real scalar without an extra axis, and "
                "cannot be differentiated; hold it fixed with frozen(x)");
  detail::check_defined<Given>();
  const auto cells =
      detail::sound_values(detail::apply_at_points<detail::HydrostaticThickness>(depths, scales), "thickness",
                           "with_hydrostatic_heights: a scale height is not positive, or is not finite");
  return detail::layered_grid(cells, detail::make_scan<detail::Place::faces, Upward>(
                                         "heights", detail::Add{}, cells, detail::lift_real<G>(ground)));
}

/// As above, but the lowest active face keeps its height.
template <Expression ScaleHeight>
[[nodiscard]] auto with_hydrostatic_heights(const ScaleHeight& scale_height) {
  return with_hydrostatic_heights(scale_height, at_bottom(height(scale_height.grid(), faces)));
}

}  // namespace fuse
