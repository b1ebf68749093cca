// Host only
// Jacobians through weights, flows, closures and users' own functions, against central differences.
#include "implicit/identities.hpp"
#include "implicit/operator_inputs.hpp"

namespace fuse::testing {
namespace {

struct Rates {
  double threshold = 0.2;
  int doublings = 2;
};

template <class T>
struct Shares {
  T kept;
  T lost;
};

struct Split {
  template <class T>
  FUSE_HD Shares<T> operator()(const Rates& rates, T x, T weight) const {
    if (x < T(rates.threshold)) return {x * weight, T(0)};
    T lost = x;
    for (int done = 0; done < rates.doublings; ++done) lost *= fuse::sin(lost) + weight;
    return {T(1), lost};
  }
};

struct Total {
  template <class T>
  FUSE_HD T operator()(const Shares<T>& shares) const {
    return shares.kept - 2 * shares.lost;
  }
};

struct Roughness {
  template <class Window, class T>
  FUSE_HD T operator()(const Window& x, T weight) const {
    return weight * fuse::abs(x[1] - x[0]) * x[-1];
  }
};

TEST(OperatorDerivatives, ByWeightsFlowsAndClosures) {
  for (const int levels : {3, 19}) {
    SCOPED_TRACE(levels);
    const OperatorInputs<Grid<double, Terrain>> in{uneven_grid(cpu(), levels)};
    Identities identities;
    materialize(
        FUSE_DERIVATIVE(in.q_c, to_faces(square(x), weight(x), extrapolate)),
        FUSE_DERIVATIVE(in.q_f, to_centers(in.a_f, weight(x))),
        FUSE_DERIVATIVE(in.a_f, upwind1(x * in.A_f, in.a_c, set_value(in.b))),
        FUSE_DERIVATIVE(in.a_f,
                        div_z(van_leer(x * in.A_f, in.a_c, 0.3, slope::mean, first_order), zero_flux)),
        FUSE_DERIVATIVE(in.a_f, advection(x * in.w_f, to_centers(x), extrapolate)),
        FUSE_DERIVATIVE(in.a_c, grad_z(x, bottom(set_value(sin(x))), top(set_gradient(square(at_top(x)))))),
        FUSE_DERIVATIVE(in.a_c,
                        to_faces(in.b_c, bottom(set_gradient(exp(at_bottom(x)))), top(set_value(x * x)))),
        FUSE_DERIVATIVE(in.a_f,
                        div_z(x * in.w_f, bottom(set_divergence(x * x)), top(set_value(sin(at_top(x)))))));
    identities.expect();
  }
}

TEST(OperatorDerivatives, ThroughPointFunctionsRecordsAndStencils) {
  const OperatorInputs<Grid<double, Flat>> in{uneven_grid<Flat>(cpu(), 19)};
  const auto split = [&](const auto& x) { return pointwise(Split{})(Rates{}, x, in.q_c); };
  const auto by_members = [&](const auto& x) {
    const auto [kept, lost] = members(split(x));
    return to_faces(kept * lost + lost, extrapolate);
  };
  Identities identities;
  materialize(FUSE_DERIVATIVE(in.a_c, pointwise(Total{})(split(x))), FUSE_DERIVATIVE(in.a_c, by_members(x)),
              FUSE_DERIVATIVE(
                  in.a_c, set_boundary(stencil(centers, Roughness{}, window<-1, 1>(x), x), set_value(x))));
  identities.expect();
}

}  // namespace
}  // namespace fuse::testing
