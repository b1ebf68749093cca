// The geometry of a grid, as expressions. Its structure is in their types: a factored term is a product of a
// per-column and a per-level factor, and a cross term of a flat grid is zero at compile time.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/functions.hpp>
#include <fuse/grid/grid.hpp>
#include <fuse/ops/geometry/layer_trees.hpp>

namespace fuse {
namespace detail {

/// Axes count from 1, as in the formulas.
template <class G, Place P>
class Metric {
  static constexpr bool per_point = is_stored_as<G, PerPoint>;
  static constexpr bool terrain = is_stored_as<G, Terrain>;
  static constexpr bool derived = TraitsOf<G>::derived;
  static constexpr bool layered = TraitsOf<G>::layered;
  /// Whether the thickness here differs from the stored one.
  static constexpr bool changed = layered || (derived && P == Place::faces);
  using Real = typename G::Real;

 public:
  explicit Metric(G grid) : held_(std::move(grid)) {}
  Metric(const Metric&) = delete;
  Metric& operator=(const Metric&) = delete;

  [[nodiscard]] auto column(Term term) const {
    return Expr<G, Read<Real, Place::surface>>(capture_term(grid_, Place::surface, term));
  }

  [[nodiscard]] auto height() const {
    if constexpr (layered && P == Place::faces) {
      return from_state<P>(grid_->overlay.face_heights);
    } else if constexpr (layered) {
      return across_cells<Add>(from_state<Place::faces>(grid_->overlay.face_heights)) * 0.5;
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

  /// M, which takes contravariant components to physical ones.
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
      // The adjugate over the determinant, which is J / thickness.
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

  /// The contravariant metric, which raises an index.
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

  template <Place At>
  [[nodiscard]] auto from_state(const Capture& piece) const {
    return Expr<G, Read<Real, At>, typename TraitsOf<G>::Stages>(capture_on(grid_, piece));
  }

  [[nodiscard]] auto level(Term term) const {
    return Expr<G, Read<Real, P, 0, 0, !per_point>>(capture_term(grid_, P, term));
  }

  [[nodiscard]] auto nothing() const { return zero_on<Real, P, G>(grid_); }

  [[nodiscard]] auto horizontal(Term term) const {
    if constexpr (per_point) {
      return level(term);
    } else {
      return column(term);
    }
  }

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

template <Place P, class G>
Metric<G, P> metric_at(G grid) {
  return Metric<G, P>(std::move(grid));
}

}  // namespace detail

template <AnyGrid G, LevelLocation L>
[[nodiscard]] auto height(const G& grid, L /*location*/) {
  return detail::metric_at<L::place>(grid).height();
}

/// dz/dxi3: a cell's depth, or the distance between the centres beside a face. An end face has its cell's
/// depth.
template <AnyGrid G, LevelLocation L>
[[nodiscard]] auto thickness(const G& grid, L /*location*/) {
  return detail::metric_at<L::place>(grid).thickness();
}

/// J, the volume per unit of xi1, xi2 and xi3. In a lone column it is the thickness.
template <AnyGrid G, LevelLocation L>
[[nodiscard]] auto jacobian(const G& grid, L /*location*/) {
  return detail::metric_at<L::place>(grid).jacobian();
}

/// In degrees.
template <AnyGrid G>
[[nodiscard]] auto latitude(const G& grid) {
  return detail::metric_at<detail::Place::faces>(grid).column(detail::Term::latitude);
}

/// In degrees.
template <AnyGrid G>
[[nodiscard]] auto longitude(const G& grid) {
  return detail::metric_at<detail::Place::faces>(grid).column(detail::Term::longitude);
}

}  // namespace fuse
