// What each case of the vertical operators' tests must give. Cases that the reference files have take the
// names of their records.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/plain_column.hpp"

namespace fuse::testing {

/// Each is run by one test, so that no file compiles all the operators.
enum class Family { stencils, boundary_values, fluxes, sweeps };

struct Expectation {
  Family family;
  /// With fewer levels than `fewest_levels`, the error must name this operator.
  std::string refuser;
  int fewest_levels;
  int fewest_periodic_levels;
  /// Empty if there are too few levels.
  Line values;
};

/// Every case by plain loops. On a periodic column, names lose their closures: `upwind3__first_first` is
/// `upwind3`.
std::map<std::string, Expectation> expectations(const PlainColumn& column);

/// The same, with ClimaCore.jl's formulas for the limited fluxes.
std::map<std::string, Expectation> climacore_expectations(const PlainColumn& column);

}  // namespace fuse::testing
