// Host only
// The Jacobian of each nonlinear flux, against central differences.
#include "implicit/identities.hpp"
#include "implicit/operator_inputs.hpp"

namespace fuse::testing {
namespace {

TEST(LimiterDerivatives, MatchCentralDifferences) {
  for (const int levels : {3, 4, 33}) {
    SCOPED_TRACE(levels);
    const OperatorInputs<Grid<double, Flat>> in{uneven_grid<Flat>(cpu(), levels)};
    const auto closed = [](const auto& flux) { return set_boundary(flux, zero_flux); };
    const auto sloped = [&](const auto& x, auto kind, auto order) {
      return closed(van_leer(in.A_f, x, 0.3, kind, order));
    };
    const auto limited = [&](const auto& x, auto kind) {
      return closed(tvd(in.A_f, x, in.A_f, kind, first_order));
    };
    Identities identities;
    materialize(
        FUSE_DERIVATIVE(in.a_c, sloped(x, slope::mean, third_order)),
        FUSE_DERIVATIVE(in.a_c, sloped(x, slope::positive, first_order)),
        FUSE_DERIVATIVE(in.a_c, sloped(x, slope::harmonic, third_order)),
        FUSE_DERIVATIVE(in.a_c, sloped(x, slope::extrema, first_order)),
        FUSE_DERIVATIVE(in.a_c, limited(x, limiter::minmod)),
        FUSE_DERIVATIVE(in.a_c, limited(x, limiter::koren)),
        FUSE_DERIVATIVE(in.a_c, limited(x, limiter::monotonized_central)),
        FUSE_DERIVATIVE(in.a_c, limited(x, limiter::superbee)),
        FUSE_DERIVATIVE(in.a_f, closed(tvd(x * in.A_f, in.a_c, x * in.A_f, limiter::half_kept, first_order))),
        FUSE_DERIVATIVE(in.a_c, closed(boris_book(to_faces(x) * in.A_f, x, first_order))),
        FUSE_DERIVATIVE(in.a_c, closed(zalesak(to_faces(x) * in.A_f, x, x + in.b_c, first_order))));
    identities.expect();
  }
}

}  // namespace
}  // namespace fuse::testing
