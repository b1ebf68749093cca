// Builds the geometry of a grid as expressions, so that a kernel loads only the terms that it uses.
//
// The structure of each term shows in its type. Over terrain a term is the product of a per-column factor and
// a per-level factor. On a flat grid the cross terms, which couple the vertical to the horizontal, are zero
// at compile time.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/functions.hpp>
#include <fuse/grid/grid.hpp>
#include <fuse/kernel/geometry/geometry.hpp>
#include <fuse/kernel/vertical/difference.hpp>
#include <fuse/kernel/vertical/interpolate.hpp>
#include <fuse/kernel/vertical/stencil_tree.hpp>

namespace fuse::detail {

/// Applies a rule to the two faces of each cell. It assembles the stencil directly, because the general
/// builders of stencils depend on the geometry.
template <class Rule, class G, class Tree, class Stages>
auto across_cells(const Expr<G, Tree, Stages>& x) {
  return assemble<Stencil<Rule, Place::centers, is_periodic<G>, Open, Open, Window<0, 1, Tree>>>(x);
}

template <class Faces, class Cells>
auto with_end_cells(const Faces& on_faces, const Cells& cells) {
  return assemble<WithEndCells<typename Faces::Tree, typename Cells::Tree>>(on_faces, cells);
}

template <class G, Place P>
class DeepMetric;

/// Gives the terms of a grid's geometry at the points of `P`. Axes count from 1, as in the formulas. For a
/// deep grid, these are the terms before it widens.
template <class G, Place P>
class Metric {
  friend DeepMetric<G, P>;
  static constexpr bool per_point = is_stored_as<G, PerPoint>;
  static constexpr bool terrain = has_ground<G>;
  static constexpr bool derived = TraitsOf<G>::derived;
  static constexpr bool layered = TraitsOf<G>::layered;
  /// Whether the thickness at `P` may differ from the stored one. On any derived grid it may do so at faces,
  /// because the lowest and highest active faces take the thickness of their cells.
  static constexpr bool changed = layered || (derived && P == Place::faces);
  using Real = typename G::Real;

 public:
  explicit Metric(G grid) : held_(std::move(grid)) {}
  Metric(const Metric&) = delete;
  Metric& operator=(const Metric&) = delete;

  /// Reads a term's per-column factor.
  [[nodiscard]] auto column(Term term) const {
    return Expr<G, ReadTerm<Real, Place::surface, false>>(capture_term(grid_, Place::surface, term));
  }

  [[nodiscard]] auto height() const {
    if constexpr (layered && P == Place::faces) {
      return from_state<P>(grid_->overlay.face_heights);
    } else if constexpr (layered) {
      return across_cells<Mean>(from_state<Place::faces>(grid_->overlay.face_heights));
    } else if constexpr (terrain) {
      return level(Term::height) + level(Term::decay) * column(Term::height);
    } else {
      return level(Term::height);
    }
  }

  [[nodiscard]] auto thickness() const {
    if constexpr (derived && P == Place::faces) {
      const auto cells = Metric<G, Place::centers>(Access::make<G>(grid_)).thickness();
      if constexpr (layered) {
        return assemble<BetweenCells<TreeOf<std::remove_const_t<decltype(cells)>>>>(cells);
      } else {
        return with_end_cells(stretched(Term::thickness), cells);
      }
    } else if constexpr (layered) {
      return from_state<P>(grid_->overlay.thickness);
    } else {
      return stretched(Term::thickness);
    }
  }

  [[nodiscard]] auto inverse_thickness() const {
    if constexpr (per_point || changed) {
      return 1 / thickness();
    } else {
      return stretched(Term::inverse_thickness);
    }
  }

  [[nodiscard]] auto jacobian() const {
    if constexpr (per_point && changed) {
      return level(Term::jacobian) / level(Term::thickness) * thickness();
    } else if constexpr (per_point) {
      return level(Term::jacobian);
    } else if constexpr (changed) {
      return column(Term::jacobian) * column(Term::inverse_thickness) * thickness();
    } else {
      return column(Term::jacobian) * level(Term::thickness);
    }
  }

  /// The Jacobian without its per-column factor, which cancels in a vertical divergence.
  [[nodiscard]] auto relative_jacobian() const {
    if constexpr (per_point) {
      return jacobian();
    } else if constexpr (derived) {
      return thickness();
    } else {
      return level(Term::thickness);
    }
  }

  /// Divides `x` by `relative_jacobian()`. Where the grid stores the inverse, it multiplies by that instead.
  template <class X>
  [[nodiscard]] auto over_relative_jacobian(const X& x) const {
    if constexpr (per_point || changed) {
      return x / relative_jacobian();
    } else if constexpr (derived) {
      return x * inverse_thickness();
    } else {
      return x * level(Term::inverse_thickness);
    }
  }

  /// An entry of the matrix M = d(east, north, up)/d(xi1, xi2, xi3), which takes contravariant components to
  /// physical ones.
  template <int Row, int Column>
  [[nodiscard]] auto frame() const {
    if constexpr (Row < 3 && Column < 3) {
      return horizontal(entry_of(Term::frame, 2 * Row + Column - 3));
    } else if constexpr (Column < 3) {
      return cross_term(entry_of(Term::slope, Column - 1), Term::decay);
    } else if constexpr (Row < 3) {
      return nothing();
    } else {
      return thickness();
    }
  }

  template <int Row, int Column>
  [[nodiscard]] auto inverse_frame() const {
    if constexpr (Row < 3 && Column < 3 && !per_point) {
      return column(entry_of(Term::inverse_frame, 2 * Row + Column - 3));
    } else if constexpr (Row < 3 && Column < 3) {
      // The inverse of the horizontal block is its adjugate over its determinant, which is J / thickness.
      return (Row == Column ? 1 : -1) * frame<3 - Column, 3 - Row>() * thickness() / jacobian();
    } else if constexpr (Column < 3) {
      return -(frame<3, 1>() * inverse_frame<1, Column>() + frame<3, 2>() * inverse_frame<2, Column>()) *
             inverse_thickness();
    } else if constexpr (Row < 3) {
      return nothing();
    } else {
      return inverse_thickness();
    }
  }

  /// An entry of the contravariant metric, which takes covariant components to contravariant ones.
  template <int Row, int Column>
  [[nodiscard]] auto raising() const {
    if constexpr (Row < 3 && Column < 3) {
      return horizontal(entry_of(Term::g11, Row + Column - 2));
    } else if constexpr (!changed) {
      return stored_raising<Row, Column>();
    } else if constexpr (Row != Column) {
      return stored_raising<Row, Column>() * stretched(Term::thickness) / thickness();
    } else if constexpr (terrain || per_point) {
      return stored_raising<Row, Column>() * square(stretched(Term::thickness) / thickness());
    } else {
      return 1 / square(thickness());
    }
  }

  /// An entry of the covariant metric, which takes contravariant components to covariant ones.
  template <int Row, int Column>
  [[nodiscard]] auto lowering() const {
    return frame<1, Row>() * frame<1, Column>() + frame<2, Row>() * frame<2, Column>() +
           frame<3, Row>() * frame<3, Column>();
  }

 private:
  template <int Row, int Column>
  [[nodiscard]] auto stored_raising() const {
    if constexpr (Row != Column) {
      return cross_term(entry_of(Term::g13, Row + Column - 4), Term::g13);
    } else if constexpr (terrain) {
      return stretched(Term::g33) + stretched(Term::g33_slope);
    } else {
      return level(Term::g33);
    }
  }

  /// Reads the thicknesses or heights that a derived grid computes from the state.
  template <Place At>
  [[nodiscard]] auto from_state(const Capture& values) const {
    return Expr<G, Read<Real, At>, typename TraitsOf<G>::Stages>(capture_on(grid_, values));
  }

  /// Reads a term's per-level factor, or the whole term if the grid stores it at every point.
  [[nodiscard]] auto level(Term term) const {
    return Expr<G, ReadTerm<Real, P, !per_point>, StorageNeeds<G>>(capture_term(grid_, P, term));
  }

  [[nodiscard]] auto nothing() const { return zero_on<Real, P, G>(grid_); }

  /// Reads a term of the horizontal metric, which varies with the level only on a `PerPoint` grid.
  [[nodiscard]] auto horizontal(Term term) const {
    if constexpr (per_point) {
      return level(term);
    } else {
      return column(term);
    }
  }

  /// Reads a term of the vertical metric, which terrain stretches by a factor for each column.
  [[nodiscard]] auto stretched(Term term) const {
    if constexpr (terrain) {
      return column(term) * level(term);
    } else {
      return level(term);
    }
  }

  [[nodiscard]] auto cross_term(Term term, Term level_factor) const {
    if constexpr (per_point) {
      return level(term);
    } else if constexpr (terrain) {
      return column(term) * level(level_factor);
    } else {
      return nothing();
    }
  }

  G held_;
  const GridPointer& grid_ = Access::inside(held_);
};

}  // namespace fuse::detail
