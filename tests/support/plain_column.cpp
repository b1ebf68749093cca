// Host only
#include "support/plain_column.hpp"

#include <cmath>
#include <random>
#include <string>

namespace fuse::testing {

PlainColumn plain_column(const std::vector<double>& edges, bool periodic, const Site& site,
                         const Ground& ground) {
  PlainColumn c;
  const int n = static_cast<int>(edges.size()) - 1;
  c.periodic = periodic;
  c.cells = n;
  c.faces = periodic ? n : n + 1;
  c.site = site;
  c.ground = ground;
  for (Line* line : {&c.dz_c, &c.g33_c, &c.a_c, &c.b_c, &c.q_c, &c.rho_c, &c.w_c, &c.u1_c, &c.u2_c}) {
    line->resize(c.cells);
  }
  for (Line* line : {&c.dz_f, &c.g33_f, &c.a_f, &c.q_f, &c.w_f, &c.A_f}) line->resize(c.faces);

  const auto& A = site.frame;
  const double area = A[0][0] * A[1][1] - A[0][1] * A[1][0];
  const double east_slope = (A[1][1] * ground.slope[0] - A[1][0] * ground.slope[1]) / area;
  const double north_slope = (A[0][0] * ground.slope[1] - A[0][1] * ground.slope[0]) / area;
  const double depth = edges[n] - edges[0];
  const auto g33 = [&](double z, double dz) {
    const double slope = std::hypot(east_slope, north_slope) * (edges[n] - z) / depth;
    return (1 + slope * slope) / (dz * dz);
  };
  for (int k = 0; k < n; ++k) {
    c.dz_c[k] = (edges[k + 1] - edges[k]) * (1 - ground.height / depth);
    c.g33_c[k] = g33((edges[k] + edges[k + 1]) / 2, c.dz_c[k]);
  }
  for (int k = 1; k < n; ++k) c.dz_f[k] = (c.dz_c[k - 1] + c.dz_c[k]) / 2;
  c.dz_f[0] = periodic ? (c.dz_c[0] + c.dz_c[n - 1]) / 2 : c.dz_c[0];
  if (!periodic) c.dz_f[n] = c.dz_c[n - 1];
  for (int k = 0; k < c.faces; ++k) c.g33_f[k] = g33(edges[k], c.dz_f[k]);
  c.J_c = area * c.dz_c;
  c.J_f = area * c.dz_f;
  return c;
}

Sample random_sample(int levels, bool periodic) {
  std::mt19937 engine(levels);
  // The standard's distributions differ between libraries. These numbers are also exact in float.
  const auto between = [&](double low, double high) {
    return low + (high - low) * static_cast<double>(engine() % 65536) / 65536;
  };
  Sample sample{.edges = {0}, .columns = {}};
  for (int k = 0; k < levels; ++k) sample.edges.push_back(sample.edges.back() + between(0.5, 1.5));
  const double top = between(1, 2);
  const double top2 = between(-2, -1);
  for (int column = 0; column < 5; ++column) {
    Site site;
    site.frame = {{{between(1, 2), between(-0.5, 0.5)}, {between(-0.5, 0.5), between(1, 2)}}};
    const Ground ground{between(0, 0.25) * sample.edges.back(), {between(-1, 1), between(-1, 1)}};
    PlainColumn c = plain_column(sample.edges, periodic, site, periodic ? Ground{} : ground);
    for (Line* line : {&c.a_c, &c.b_c}) {
      for (double& value : *line) value = std::round(between(-0.5, 2) * 8) / 8;
    }
    for (Line* line : {&c.q_c, &c.q_f, &c.rho_c}) {
      for (double& value : *line) value = between(0.5, 1.5);
    }
    for (Line* line : {&c.a_f, &c.w_c, &c.w_f, &c.A_f, &c.u1_c, &c.u2_c}) {
      for (double& value : *line) value = engine() % 12 == 0 ? 0 : between(-1, 1);
    }
    c.dt = 0.25;
    c.bc_bottom = between(-2, 2);
    c.bc2_bottom = between(-2, 2);
    c.bc_top = top;
    c.bc2_top = top2;
    sample.columns.push_back(c);
  }
  return sample;
}

Sample file_sample(const ReferenceFile& file) {
  const bool periodic = file.has("z_edges");
  const std::vector<double>& edges = file[periodic ? "z_edges" : "z_f"];
  PlainColumn c = plain_column(edges, periodic);
  const auto read = [&](Line& line, const std::string& name) {
    line = file.has(name) ? Line(file[name].data(), file[name].size()) : Line(1.0, line.size());
  };
  const auto scalar = [&](const std::string& name) { return file.has(name) ? file.scalar(name) : 1.0; };
  read(c.a_c, "a_c");
  read(c.b_c, "b_c");
  read(c.q_c, "q_c");
  read(c.rho_c, "rho_c");
  read(c.w_c, "w_c");
  read(c.u1_c, "u1_c");
  read(c.u2_c, "u2_c");
  read(c.a_f, "a_f");
  read(c.q_f, "q_f");
  read(c.w_f, "w_f");
  read(c.A_f, "A_f");
  c.dt = scalar("dt");
  c.bc_bottom = scalar("bc_bottom");
  c.bc2_bottom = scalar("bc2_bottom");
  c.bc_top = scalar("bc_top");
  c.bc2_top = scalar("bc2_top");
  return {edges, {c}};
}

}  // namespace fuse::testing
