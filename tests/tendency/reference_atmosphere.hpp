// The air and the state of a file of the dry atmosphere.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "atmosphere/air.hpp"
#include "support/reference_file.hpp"

namespace fuse::testing {

inline atmosphere::Air air_of(const ReferenceFile& file) {
  return {.R = file.scalar("R_d"),
          .cv = file.scalar("cv_d"),
          .T_0 = file.scalar("T_0"),
          .g = file.scalar("grav"),
          .sponge_bottom = file.scalar("z_damp"),
          .sponge_rate = file.scalar("alpha_w")};
}

/// The names of its records start with `prefix`.
template <AnyGrid G>
auto state_of(const ReferenceFile& file, const G& grid, const std::string& prefix = "") {
  const auto Y = atmosphere::make_atmosphere(grid);
  std::vector<Covariant12<double>> uh;
  std::vector<Covariant3<double>> u3;
  for (std::size_t i = 0; i < file[prefix + "u1_c"].size(); ++i)
    uh.push_back({file[prefix + "u1_c"][i], file[prefix + "u2_c"][i]});
  for (const double value : file[prefix + "u3_f"]) u3.push_back({value});
  Y.rho.from_host(file[prefix + "rho_c"]);
  Y.rho_e.from_host(file[prefix + "rhoe_c"]);
  Y.uh.from_host(uh);
  Y.u3.from_host(u3);
  return Y;
}

template <class V>
std::vector<double> components(const std::vector<V>& vectors) {
  std::vector<double> values;
  for (const V& vector : vectors) values.insert(values.end(), vector.components, vector.components + V::size);
  return values;
}

}  // namespace fuse::testing
