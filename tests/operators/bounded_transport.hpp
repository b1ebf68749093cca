// One step of each bounded scheme, on random columns.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fuse/fuse.hpp>
#include <limits>
#include <random>
#include <vector>

namespace fuse::testing {

enum class Bounded : std::uint8_t {
  positive,
  harmonic,
  extrema,
  boris_book,
  zalesak,
  minmod,
  koren,
  central,
  superbee
};

/// What the antidiffusive flux is made from.
enum class HighOrder : std::uint8_t { centred, lax_wendroff, upwind3, noise };

inline constexpr Bounded bounded_schemes[] = {Bounded::positive,   Bounded::harmonic, Bounded::extrema,
                                              Bounded::boris_book, Bounded::zalesak,  Bounded::minmod,
                                              Bounded::koren,      Bounded::central,  Bounded::superbee};

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  /// The standard's distributions differ between libraries. These numbers are also exact in float.
  double between(double low, double high) { return low + (high - low) * below(4096) / 4096; }
  int below(int count) { return static_cast<int>(engine_() % count); }

  /// Neighbouring cells differ by up to a factor of 16.
  Levels levels(int count) {
    std::vector<double> edges{0};
    for (int k = 0; k < count; ++k) edges.push_back(edges.back() + std::exp2(between(-2, 2)));
    return Levels(edges);
  }

  /// Between 0 and 1: noise, blocks, or a zigzag with noise.
  double tracer(const Position& at) {
    const auto kind = at.column % 3;
    return kind == 0 ? between(0, 1) : (kind == 1 ? below(2) : 0.75 * (at.level % 2) + between(0, 0.25));
  }

 private:
  std::mt19937 engine_;
};

/// A tracer in columns whose ends let the flow through. `Stored` holds the fields, and `G` is that grid or
/// one derived from it.
template <AnyGrid Stored, AnyGrid G = Stored>
class BoundedTransport {
 public:
  using Real = typename G::Real;

  BoundedTransport(const Stored& stored, const G& grid) : stored_(stored), grid_(grid) {}

  /// A new tracer, and a flow that takes up to `courant` of a cell out of it. In half of the columns the same
  /// volume crosses every face, and in the others the flow converges and diverges.
  void shuffle(Dice& dice, double courant) {
    const auto cell = make_field(stored_, centers).fill([](const Position&) { return 1e30; });
    const auto face = make_field(stored_, faces).fill([](const Position&) { return 1; });
    materialize(into(on_grid(grid_, cell)) = jacobian(grid_, centers),
                into(on_grid(grid_, face)) = jacobian(grid_, faces));
    const std::vector<Real> cells = cell.to_host(), areas = face.to_host();
    const int n = stored_.count(centers), rows = stored_.count(faces);
    v_.fill([&](const Position& at) {
      const Real* volume = &cells[at.column * n];
      const double steady = (at.column % 4 == 0 ? 1 : -1) * *std::min_element(volume, volume + n);
      const double lesser = std::min(volume[(at.level + n - 1) % n], volume[at.level % n]);
      const double swept = at.column % 2 == 0 ? steady : dice.between(-0.5, 0.5) * lesser;
      return courant * swept / dt / areas[at.column * rows + at.level];
    });
    q.fill([&](const Position& at) { return dice.tracer(at); });
    noise_.fill([&](const Position&) { return dice.between(-4, 4); });
  }

  /// The mixing ratios after a step in which air of unit density moves too. Inactive levels keep theirs.
  [[nodiscard]] std::vector<Real> stepped(Bounded scheme, HighOrder high_order) const {
    const auto next = make_like(q).from_host(q.to_host());
    const auto x = on_grid(grid_, q);
    const auto v = make_vector<Contravariant3>(on_grid(grid_, v_));
    const auto flux = on_grid(grid_, flux_), A = on_grid(grid_, extra_);
    // Choosing among the statements at run time lets all schemes share one kernel.
    const auto high = [&](HighOrder choice, const auto& value) {
      return std::vector(choice == high_order ? 1 : 0, into(A) = set_boundary(value, zero_flux));
    };
    const auto option = [&](Bounded choice, const auto& value) {
      return std::vector(choice == scheme ? 1 : 0, into(flux) = set_boundary(value, zero_flux));
    };
    const auto low = lazy(upwind1(v, x, set_value(x)));
    const auto wall = lazy(low - set_boundary(low, zero_flux));
    const auto centred = lazy(v * to_faces(x, extrapolate) - low);
    const auto rho = lazy(1 - dt * div_z(v));
    const auto y = lazy((x / dt - div_z(low)) / rho);
    materialize(
        in_order(high(HighOrder::centred, centred),
                 high(HighOrder::lax_wendroff, centred * (1 - dt * abs(component<3>(v)))),
                 high(HighOrder::upwind3, upwind3(v, x, third_order) - low),
                 high(HighOrder::noise, centred * on_grid(grid_, noise_)),
                 option(Bounded::positive, van_leer(v, x, dt, slope::positive, first_order)),
                 option(Bounded::harmonic, van_leer(v, x, dt, slope::harmonic, first_order)),
                 option(Bounded::extrema, van_leer(v, x, dt, slope::extrema, first_order)),
                 option(Bounded::boris_book, low + boris_book(A, y, weight(rho), first_order)),
                 option(Bounded::zalesak, low + zalesak(A, lazy(x / dt), y, weight(rho), first_order)),
                 option(Bounded::minmod, low + tvd(A, x, v, limiter::minmod, first_order)),
                 option(Bounded::koren, low + tvd(A, x, v, limiter::koren, first_order)),
                 option(Bounded::central, low + tvd(A, x, v, limiter::monotonized_central, first_order)),
                 option(Bounded::superbee, low + tvd(A, x, v, limiter::superbee, first_order)),
                 into(on_grid(grid_, next)) = (x - dt * div_z(flux + wall)) / rho));
    return next.to_host();
  }

  /// Each new value must lie among the old ones within `reach` cells.
  void expect_bounds(Dice& dice) {
    for (const Bounded scheme : bounded_schemes) {
      const bool corrects = scheme == Bounded::boris_book || scheme == Bounded::zalesak;
      for (const HighOrder high_order :
           {HighOrder::centred, HighOrder::lax_wendroff, HighOrder::upwind3, HighOrder::noise}) {
        const double courant = (scheme >= Bounded::minmod ? 0.5 : 0.98) * dice.between(0.6, 1);
        shuffle(dice, courant);
        const std::vector<Real> before = q.to_host(), after = stepped(scheme, high_order);
        const int n = stored_.count(centers), reach = corrects ? 2 : 1;
        for (int point = 0; point < static_cast<int>(after.size()); ++point) {
          Real least = before[point], most = least;
          for (int k = point % n - reach; k <= point % n + reach; ++k) {
            const Real value = before[point / n * n + (stored_.count(faces) == n ? (k + 2 * n) % n
                                                                                 : std::clamp(k, 0, n - 1))];
            least = std::min(least, value);
            most = std::max(most, value);
          }
          if (scheme == Bounded::positive) least = 0, most = std::numeric_limits<Real>::max();
          const double rounding = 32 * std::numeric_limits<Real>::epsilon();
          ASSERT_TRUE(after[point] >= least - rounding && after[point] <= most + rounding)
              << "scheme " << static_cast<int>(scheme) << " with flux " << static_cast<int>(high_order)
              << " gives " << after[point] << " beyond " << least << " to " << most << " in column "
              << point / n << " at level " << point % n << " of " << n;
        }
      }
    }
  }

  /// `exponents` are those of the powers of two by which the tracer is scaled.
  void expect_no_hidden_scale(Dice& dice, const std::vector<int>& exponents) {
    shuffle(dice, 0.4);
    const std::vector<Real> start = q.to_host();
    const auto scaled = [](std::vector<Real> values, int exponent) {
      for (Real& value : values) value = std::ldexp(value, exponent);
      return values;
    };
    for (const Bounded scheme : bounded_schemes) {
      q.from_host(start);
      const std::vector<Real> want = stepped(scheme, HighOrder::upwind3);
      EXPECT_NE(want, start);
      for (const int exponent : exponents) {
        q.from_host(scaled(start, exponent));
        EXPECT_TRUE(scaled(stepped(scheme, HighOrder::upwind3), -exponent) == want)
            << "scheme " << static_cast<int>(scheme) << " at 2^" << exponent;
      }
    }
  }

 private:
  static constexpr double dt = 0.75;
  Stored stored_;
  G grid_;
  Field<Stored, Faces> v_ = make_field(stored_, faces, "v"), noise_ = make_field(stored_, faces, "noise");
  Field<Stored, Faces, Contravariant3<Real>> flux_ = make_field<Contravariant3>(stored_, faces, "flux"),
                                             extra_ = make_field<Contravariant3>(stored_, faces, "A");

 public:
  Field<Stored, Centers> q = make_field(stored_, centers, "q");
};

}  // namespace fuse::testing
