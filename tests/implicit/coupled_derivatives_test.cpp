// Host only
// Block Jacobians of vectors and of states, against central differences.
#include "implicit/identities.hpp"
#include "implicit/variables.hpp"

namespace fuse::testing {
namespace {

constexpr double step = Identities::step;

TEST(CoupledDerivatives, OfAVectorAndOfTwoStaggeredVariables) {
  for (const int levels : {1, 2, 11}) {
    SCOPED_TRACE(levels);
    const auto grid = uneven_grid<Flat>(cpu(), levels);
    const auto u = noisy_vectors<Physical12>(grid, centers, 1),
               du = noisy_vectors<Physical12>(grid, centers, 2);
    const auto drag = [](const auto& x) {
      return sqrt(magnitude_squared(x)) * to_centers(to_faces(x, extrapolate));
    };

    const Two Y{noisy(grid, centers, 3, 2), noisy_vectors<Covariant3>(grid, faces, 4)};
    const Two direction{noisy(grid, centers, 5), noisy_vectors<Covariant3>(grid, faces, 6)};
    const auto wave = [](const auto& x) {
      return Two{-div_z(to_faces(x.a, extrapolate) * x.b), -grad_z(log(x.a), zero_gradient)};
    };
    const auto at = [&](double by) {
      return wave(Two{moved(Y.a, direction.a, by), moved(Y.b, direction.b, by)});
    };
    const auto change = linearize(wave, Y).jacobian * direction;

    Identities identities;
    const auto differs = [&](const char* name, const auto& got, const auto& ahead, const auto& behind) {
      return identities.equal(name, got, Identities::slope(ahead, behind), Identities::difference_tolerance);
    };
    materialize(differs("drag", linearize(drag, u).jacobian * du, drag(moved(u, du, step)),
                        drag(moved(u, du, -step))),
                differs("on centres", change.a, at(step).a, at(-step).a),
                differs("on faces", change.b, at(step).b, at(-step).b));
    identities.expect();
  }
}

}  // namespace
}  // namespace fuse::testing
