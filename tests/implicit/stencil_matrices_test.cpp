// Host only
// The matrices of interpolations, gradients, divergences and curls, with each of their closures.
#include "implicit/identities.hpp"
#include "implicit/operator_inputs.hpp"

namespace fuse::testing {
namespace {

using Inputs = OperatorInputs<Grid<double, Terrain>>;

TEST(StencilMatrices, Interpolations) {
  for (const int levels : {1, 2, 3, 19}) {
    SCOPED_TRACE(levels);
    const Inputs in{uneven_grid(cpu(), levels)};
    Identities identities;
    materialize(FUSE_LINEAR(in.a_c, to_faces(x, set_value(in.b))),
                FUSE_LINEAR(in.a_c, to_faces(x, set_gradient(in.b))),
                FUSE_LINEAR(in.a_c, to_faces(x, extrapolate)),
                FUSE_LINEAR(in.a_c, to_faces(x, weight(in.q_c), bottom(set_value(in.b)), top(extrapolate))),
                FUSE_LINEAR(in.a_c, to_faces(x, weight(in.q_c), set_gradient(in.b))),
                FUSE_LINEAR(in.a_f, to_centers(x)), FUSE_LINEAR(in.a_f, to_centers(x, weight(in.q_f))),
                FUSE_LINEAR(in.a_c, from_below(x, bottom(set_value(in.b)))),
                FUSE_LINEAR(in.a_c, from_above(x, top(set_value(in.b)))),
                FUSE_LINEAR(in.a_f, from_below(x, bottom(set_value(in.b)))),
                FUSE_LINEAR(in.a_f, from_above(x, top(set_value(in.b)))));
    identities.expect();
  }
}

TEST(StencilMatrices, GradientsDivergencesAndCurls) {
  for (const int levels : {3, 4, 19}) {
    SCOPED_TRACE(levels);
    const Inputs in{uneven_grid(cpu(), levels)};
    const auto wind = noisy_vectors<Covariant12>(in.grid, centers, 10);
    const auto held = set_value(Covariant12<double>{0.3, -0.7});
    const auto turning = set_curl(Contravariant12<double>{0.4, 0.9});
    Identities identities;
    materialize(
        FUSE_LINEAR(in.a_c, grad_z(x, set_value(in.b))), FUSE_LINEAR(in.a_c, grad_z(x, set_gradient(in.b))),
        FUSE_LINEAR(in.a_f, grad_z(x)), FUSE_LINEAR(in.a_f, grad_z(x, set_value(in.b))),
        FUSE_LINEAR(in.a_f, grad_z(x, extrapolate)), FUSE_LINEAR(in.a_c, div_z(x * in.w_c, set_value(in.b))),
        FUSE_LINEAR(in.a_c, div_z(x * in.w_c, set_divergence(in.b))), FUSE_LINEAR(in.a_f, div_z(x * in.w_f)),
        FUSE_LINEAR(in.a_f, div_z(x * in.w_f, set_value(in.b))),
        FUSE_LINEAR(in.a_f, div_z(x * in.w_f, set_divergence(in.b))),
        FUSE_LINEAR(in.a_f, div_z(x * in.w_f, extrapolate)), FUSE_LINEAR(in.a_c, curl_z(x * wind, held)),
        FUSE_LINEAR(in.a_c, curl_z(x * wind, turning)));
    identities.expect();
  }
}

}  // namespace
}  // namespace fuse::testing
