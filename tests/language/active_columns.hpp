// Columns with every range of active levels: as fields with NaN elsewhere, and as short plain columns.
#pragma once

#include <algorithm>
#include <fuse/fuse.hpp>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/plain_operators.hpp"

namespace fuse::testing {

inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// The active cells of a column at one point of an extra axis, as if there were no others.
struct ActiveColumn : plain::Operators {
  /// Of the whole column.
  static constexpr int levels = 6;

  int first;
  int point;
  Line z_c, z_f;

  ActiveColumn(const PlainColumn& whole, int first_cell, int count, int axis_point)
      : Operators(whole), first(first_cell), point(axis_point) {
    cells = count;
    faces = count > 0 ? count + 1 : 0;
    if (count == 0) return;
    double bottom = ground.height;
    for (int k = 0; k < first; ++k) bottom += dz_c[k];
    for (Line* line : {&dz_c, &J_c, &g33_c, &a_c, &b_c, &q_c, &w_c}) *line = shifted(cells, *line, first);
    for (Line* line : {&dz_f, &g33_f, &a_f, &q_f, &w_f, &A_f}) *line = shifted(faces, *line, first);
    set_thickness(Line(dz_c), bottom);
  }

  void set_thickness(const Line& dz, double bottom) {
    const double area = J_c[0] / dz_c[0];
    const Line between = to_faces(dz);
    g33_c *= Line(pow(dz_c / dz, 2.0));
    g33_f *= Line(pow(dz_f / between, 2.0));
    dz_c = dz;
    dz_f = between;
    J_c = area * dz_c;
    J_f = area * dz_f;
    z_f = sweep(faces, true, dz, bottom, 1);
    z_c = to_centers(z_f);
  }
};

/// `G` is the stored grid, whose levels are uneven.
template <AnyGrid G>
class ActiveColumns {
 public:
  /// Without `ranged`, all levels are active.
  explicit ActiveColumns(const Device& device, int points = 1, bool ranged = true)
      : axis(points), columns(make_columns(points, ranged)), box(make_box(device)) {}

  ExtraAxis axis;
  /// By column, and then by point of the axis.
  std::vector<std::vector<ActiveColumn>> columns;
  G box;

  [[nodiscard]] auto active_grid() const {
    const auto first = make_field<int>(box, surface, "first");
    const auto last = make_field<int>(box, surface, "last");
    first.fill([&](const Position& at) { return column(at).first; });
    last.fill([&](const Position& at) { return column(at).first + column(at).cells - 1; });
    return with_active_levels(box, first, last);
  }

  /// One of the plain columns' lines, with `axis` if that is given.
  template <AnyGrid On, LevelLocation L, class... Axis>
  [[nodiscard]] auto field(const On& grid, L location, Line ActiveColumn::* line, Axis... extra) const {
    return on_grid(grid, make_field(box, location, extra...).fill([&](const Position& at) {
      return column(at).cells == 0 ? no_value : column(at).at(column(at).*line, at.level - column(at).first);
    }));
  }

  template <AnyGrid On, class... Axis>
  [[nodiscard]] auto bottom_value(const On& grid, Axis... extra) const {
    return on_grid(grid, make_field(box, surface, extra...).fill([&](const Position& at) {
      return column(at).bc_bottom;
    }));
  }

  /// The same column at every point of the axis.
  [[nodiscard]] const std::vector<ActiveColumn>& points_of(const ActiveColumn& one) const {
    return *std::ranges::find_if(columns, [&](const auto& points) { return &points[one.point] == &one; });
  }

  /// Calls `change(column)` on the plain columns that have cells.
  template <class Change>
  void change_each(const Change& change) {
    for (auto& points : columns) {
      for (ActiveColumn& plain : points) {
        if (plain.cells > 0) change(plain);
      }
    }
  }

 private:
  static constexpr int levels = ActiveColumn::levels;
  static constexpr bool flat = std::is_same_v<typename G::Geometry, Flat>;

  [[nodiscard]] const ActiveColumn& column(const Position& at) const { return columns[at.column][at.point]; }

  static std::vector<std::vector<ActiveColumn>> make_columns(int points, bool ranged) {
    const Sample sample = random_sample(levels, false);
    std::vector<std::vector<ActiveColumn>> all;
    for (int first = 0; first <= levels; ++first) {
      for (int count = 0; first + count <= levels; ++count) {
        const PlainColumn& place = sample.columns[all.size() % sample.columns.size()];
        const PlainColumn geometry =
            plain_column(sample.edges, false, place.site, flat ? Ground{} : place.ground);
        std::vector<ActiveColumn> along_axis;
        for (int point = 0; point < points; ++point) {
          PlainColumn whole = geometry;
          const PlainColumn& values = sample.columns[(all.size() + point) % sample.columns.size()];
          for (const auto line :
               {&PlainColumn::a_c, &PlainColumn::b_c, &PlainColumn::q_c, &PlainColumn::w_c, &PlainColumn::a_f,
                &PlainColumn::q_f, &PlainColumn::w_f, &PlainColumn::A_f}) {
            whole.*line = values.*line + point / 64.0;
          }
          whole.bc_bottom = values.bc_bottom + point;
          whole.dt = values.dt;
          along_axis.emplace_back(whole, ranged ? first : 0, ranged ? count : levels, point);
        }
        all.push_back(std::move(along_axis));
      }
    }
    return all;
  }

  [[nodiscard]] G make_box(const Device& device) const {
    std::vector<Site> sites;
    std::vector<Ground> ground;
    for (const auto& points : columns) {
      sites.push_back(points[0].site);
      ground.push_back(points[0].ground);
    }
    const Levels edges(random_sample(levels, false).edges);
    if constexpr (flat) {
      return G(Columns(sites), edges, device);
    } else {
      return G(Grid<typename G::Real, Terrain>(Columns(sites), edges, ground, device));
    }
  }
};

}  // namespace fuse::testing
