// Host only
// Not in a short build
// The matrices of advection in a given flow, of shifts, and of nested and periodic operators.
#include "implicit/identities.hpp"
#include "implicit/operator_inputs.hpp"

namespace fuse::testing {
namespace {

TEST(TransportMatrices, FluxesAndShifts) {
  for (const int levels : {3, 4, 19}) {
    SCOPED_TRACE(levels);
    const OperatorInputs<Grid<double, Terrain>> in{uneven_grid(cpu(), levels)};
    const auto given = set_value(in.b);
    Identities identities;
    materialize(FUSE_LINEAR(in.a_c, upwind1(in.w_f, x, given)),
                FUSE_LINEAR(in.a_c, upwind1(in.w_f, x, extrapolate)),
                FUSE_LINEAR(in.a_c, set_boundary(upwind3(in.w_f, x, first_order), zero_flux)),
                FUSE_LINEAR(in.a_c, div_z(upwind3(in.w_f, x, third_order), zero_flux)),
                FUSE_LINEAR(in.a_c, advection(in.w_f, x, given)),
                FUSE_LINEAR(in.a_c, advection(in.w_f, x, extrapolate)),
                FUSE_LINEAR(in.a_f, set_boundary(advection(in.w_f, x), given)),
                FUSE_LINEAR(in.a_c, flux_correction(in.w_f, x, extrapolate)),
                FUSE_LINEAR(in.a_f, flux_correction(in.w_c, x, extrapolate)),
                FUSE_LINEAR(in.a_c, set_boundary(set_boundary<1>(from_below3(x), bottom(given)), given)),
                FUSE_LINEAR(in.a_c, set_boundary(set_boundary<1>(from_above3(x), top(given)), given)),
                FUSE_LINEAR(in.a_f, from_below3(x, bottom(given)) + from_above3(x, top(given))),
                FUSE_LINEAR(in.a_c, set_boundary(x, extrapolate)),
                FUSE_LINEAR(in.a_c, set_boundary(shift<1>(x) - in.q_c * shift<-1>(x), given)),
                FUSE_LINEAR(in.a_c, div_z(grad_z(div_z(in.q_f * grad_z(x, given)), zero_gradient))));
    identities.expect();
  }
}

TEST(TransportMatrices, WrapAroundAPeriodicColumn) {
  for (const int levels : {2, 3, 4, 19}) {
    SCOPED_TRACE(levels);
    const OperatorInputs<Grid<double, Periodic>> in{uneven_grid<Periodic>(cpu(), levels)};
    Identities identities;
    materialize(FUSE_LINEAR(in.a_c, div_z(in.q_f * grad_z(x))), FUSE_LINEAR(in.a_c, upwind3(in.w_f, x)),
                FUSE_LINEAR(in.a_f, to_faces(in.q_c * to_centers(x)) + shift<2>(x)));
    identities.expect();
  }
}

}  // namespace
}  // namespace fuse::testing
