// Compares what the library gave for cases of the catalogue with plain loops and with the reference files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/operator_catalogue.hpp"
#include "support/plain_column.hpp"
#include "support/reference_file.hpp"

namespace fuse::testing {

/// One column after another, each with one component after another; or else the message of a `fuse::Error`.
struct Outcome {
  std::vector<double> values;
  std::string refusal;
};

using Outcomes = std::map<std::string, Outcome>;

/// Each outcome must match its plain loop, or be refused by name if there are too few levels.
void expect_plain_loops(const Outcomes& outcomes, const Sample& sample, double tolerance);

/// Every case of the family must be among the outcomes.
void expect_whole_family(const Outcomes& outcomes, Family family);

/// Every output record of the file must be a case of the catalogue, and match its outcome to 1e-13 if it is
/// in one of `families`. At points where ClimaCore.jl's formula for a limited flux is not fuse's, the outcome
/// must match the plain loop instead.
void expect_records(const Outcomes& outcomes, const ReferenceFile& file, const std::vector<Family>& families);

/// A file's column with equal cells and the same contravariant flow. ClimaCore.jl's limiters ignore the
/// cells' sizes, so their records hold for this column too, and here more of their values are right.
Sample on_equal_cells(const ReferenceFile& file);

/// Compares the limited fluxes of `on_equal_cells(file)` with the file.
void expect_limiter_records(const Outcomes& outcomes, const ReferenceFile& file);

}  // namespace fuse::testing
