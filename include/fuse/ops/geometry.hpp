// The geometry of a grid, as expressions. Its structure is in their types: a factored term is a product of a
// per-column and a per-level factor, and a cross term of a flat grid is zero at compile time.
#pragma once

#include <type_traits>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/grid/grid.hpp>

namespace fuse {
namespace detail {

/// Axes count from 1, as in the formulas.
template <class G, Place P>
class Metric {
  static constexpr bool per_point = std::is_same_v<typename G::Geometry, PerPoint>;
  static constexpr bool terrain = std::is_same_v<typename G::Geometry, Terrain>;
  using Real = typename G::Real;

 public:
  explicit Metric(const G& grid) : grid_(Access::inside(grid)) {}

  [[nodiscard]] auto column(Term term) const {
    return Expr<G, Read<Real, Place::surface>>(capture_term(grid_, Place::surface, term));
  }

  [[nodiscard]] auto height() const {
    if constexpr (terrain) {
      return level(Term::height) + level(Term::decay) * column(Term::height);
    } else {
      return level(Term::height);
    }
  }

  [[nodiscard]] auto thickness() const { return stretched(Term::thickness); }

  [[nodiscard]] auto inverse_thickness() const {
    if constexpr (per_point) {
      return 1 / thickness();
    } else {
      return stretched(Term::inverse_thickness);
    }
  }

  [[nodiscard]] auto jacobian() const {
    if constexpr (per_point) {
      return level(Term::jacobian);
    } else {
      return column(Term::jacobian) * level(Term::thickness);
    }
  }

  /// The Jacobian without its per-column factor, which cancels in a vertical divergence.
  [[nodiscard]] auto relative_jacobian() const { return level(per_point ? Term::jacobian : Term::thickness); }

  template <class X>
  [[nodiscard]] auto over_relative_jacobian(const X& x) const {
    if constexpr (per_point) {
      return x / level(Term::jacobian);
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
    } else if constexpr (Row != Column) {
      return cross_term(entry_of(Term::g13, Row + Column - 4), Term::g13);
    } else if constexpr (terrain) {
      return stretched(Term::g33) + stretched(Term::g33_slope);
    } else {
      return level(Term::g33);
    }
  }

  template <int Row, int Column>
  [[nodiscard]] auto lowering() const {
    return frame<1, Row>() * frame<1, Column>() + frame<2, Row>() * frame<2, Column>() +
           frame<3, Row>() * frame<3, Column>();
  }

 private:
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

  GridPointer grid_;
};

template <Place P, class G>
Metric<G, P> metric_at(const G& grid) {
  return Metric<G, P>(grid);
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
