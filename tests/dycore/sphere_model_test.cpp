// The explicit tendency, hyperdiffusion and whole steps over terrain, against ClimaCore.jl.
// CTest label: reference-sphere
// Slow to compile
#include "atmosphere/jacobian.hpp"
#include "dycore/explicit_tendency.hpp"
#include "dycore/hyperdiffusion.hpp"
#include "dycore/reference_sphere.hpp"
#include "support/devices.hpp"
#include "support/own_part.hpp"
#include "support/two_ranks.hpp"
#include "tendency/reference_atmosphere.hpp"

namespace fuse::testing {
namespace {

using namespace atmosphere;

using Mountains = Grid<double, Terrain>;
using Fields = decltype(make_atmosphere(std::declval<Mountains>()));

/// These files damp the horizontal wind as well.
auto damped_tendency(const Fields& Y, const ReferenceFile& file) {
  Air air = air_of(file);
  air.rotation = file.scalar("Omega");
  const auto [rho, rho_e, uh, u3] = explicit_tendency(Y, diagnose(Y, air), air);
  air.sponge_rate = file.scalar("alpha_uh");
  return Atmosphere{
      .rho = rho, .rho_e = rho_e, .uh = uh - sponge(air, Y.rho.grid(), centers) * Y.uh, .u3 = u3};
}

auto step_of(const Fields& Y, const ReferenceFile& file, double dt) {
  return ars343(
      Y, [&](const Fields& x) { return damped_tendency(x, file); },
      [&](const Fields& x) { return implicit_system(x, air_of(file)); }, 0, dt, 2,
      [](const Fields& x) { return into(x) = dss(x); });
}

auto smoothing_of(const Fields& Y, const ReferenceFile& file) {
  Hyperviscosity nu = hyperviscosity(sphere_of(file));
  nu.divergence_factor = file.scalar("divergence_factor");
  return hyperdiffusion(Y, diagnose(Y, air_of(file)).h, nu);
}

template <class Tendency>
using Assigning = decltype(into(std::declval<Fields>()) =
                               std::declval<std::invoke_result_t<Tendency, Fields, ReferenceFile>>());

/// All the tests share one kernel, which halves the time to compile them.
void run(const StatementList<std::invoke_result_t<decltype(step_of), Fields, ReferenceFile, double>,
                             Assigning<decltype(damped_tendency)>,
                             Assigning<decltype(smoothing_of)>>::value_type& statement) {
  materialize(statement);
}

FUSE_DEVICE_SUITE(SphereModel);

TEST_P(SphereModel, ExplicitTendency) {
  const ReferenceFile file("sphere_explicit_tendency");
  const auto Y = state_of(file, sphere_grid(file, device)), Yt = make_like(Y);
  const auto kinetic_gradient = materialize(grad_z(diagnose(Y, air_of(file)).K, zero_gradient));
  fused_and_unfused([&] {
    run(into(Yt) = damped_tendency(Y, file));
    expect_state(Yt, file, "e_", max_magnitude(components(kinetic_gradient.to_host())));
  });
}

TEST_P(SphereModel, Hyperdiffusion) {
  const ReferenceFile file("sphere_hyperdiffusion");
  const auto Y = state_of(file, sphere_grid(file, device)), Yt = make_like(Y);
  fused_and_unfused([&] {
    run(into(Yt) = smoothing_of(Y, file));
    expect_state(Yt, file, "hd_");
  });
}

TEST_P(SphereModel, Steps) {
  for (const char* name : {"sphere_step1", "sphere_step5"}) {
    SCOPED_TRACE(name);
    const ReferenceFile file(name);
    fused_and_unfused([&] {
      const auto Y = state_of(file, sphere_grid(file, device));
      const auto step = step_of(Y, file, file.scalar("dt"));
      for (int done = 0; done < file.scalar("steps"); ++done) run(step);
      expect_state(Y, file, "final_");
    });
  }
}

// The second rank always has a CPU, since an emulated GPU serves only one thread.
TEST_P(SphereModel, StepsAcrossABorderBetweenRanks) {
  const ReferenceFile file("sphere_step1");
  const Mountains whole = sphere_grid(file, cpu());
  const auto first = state_of(file, whole), last = state_of(file, whole, "final_");
  on_two_ranks(whole.columns(), [&](const Columns& own) {
    const auto part = [&](const auto& field) { return own_part(own, field.to_host()); };
    const auto Y =
        make_atmosphere(Mountains(own, Levels(file["z_ref_f"]), own.ground(own_part(own, file["z_surface"])),
                                  own.rank() == 0 ? device : cpu()));
    Y.rho.from_host(part(first.rho));
    Y.rho_e.from_host(part(first.rho_e));
    Y.uh.from_host(part(first.uh));
    Y.u3.from_host(part(first.u3));
    run(step_of(Y, file, file.scalar("dt")));
    const auto expect_near = [](const std::vector<double>& got, const std::vector<double>& want) {
      EXPECT_LE(scaled_error(got, want, max_magnitude(want)), sphere_tolerance);
    };
    expect_near(Y.rho.to_host(), part(last.rho));
    expect_near(Y.rho_e.to_host(), part(last.rho_e));
    expect_near(components(Y.uh.to_host()), components(part(last.uh)));
    expect_near(components(Y.u3.to_host()), components(part(last.u3)));
  });
}

}  // namespace
}  // namespace fuse::testing
