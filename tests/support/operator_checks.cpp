// Host only
#include "support/operator_checks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace fuse::testing {
namespace {

bool is_input(const std::string& record) {
  static const std::set<std::string> inputs = {
      "z_edges", "z_f", "z_c",  "J_f",  "J_c",   "a_c", "b_c",       "w_f",    "A_f",        "a_f",    "q_c",
      "q_f",     "w_c", "u1_c", "u2_c", "rho_c", "dt",  "bc_bottom", "bc_top", "bc2_bottom", "bc2_top"};
  return inputs.contains(record);
}

std::vector<double> vector_of(const Line& line) { return {std::begin(line), std::end(line)}; }

/// A record's values, except that `right` takes their place wherever ClimaCore.jl's formula gives another
/// number. The record must match that formula at every point, so none of its values goes unchecked.
std::vector<double> where_formulas_agree(std::vector<double> record, const Line& climacore,
                                         const Line& right) {
  const double error = scaled_error(vector_of(climacore), record);
  EXPECT_LE(error, 1e-13) << "ClimaCore.jl's formula does not give the file's values";
  if (error > 1e-13) return record;
  const double rounding = 1e-15 * max_magnitude(record);
  for (std::size_t k = 0; k < record.size(); ++k) {
    if (std::abs(climacore[k] - right[k]) > rounding) record[k] = right[k];
  }
  return record;
}

bool is_limited_flux(const std::string& record) {
  return record.starts_with("vanleer_") || record.starts_with("boris_book") ||
         record.starts_with("zalesak") || record.starts_with("tvd_");
}

/// A record holds only the points that have a value; the tests set the others to zero.
std::vector<double> padded(const std::string& record, std::vector<double> values) {
  if (record == "left3_c2f") values.insert(values.begin(), 0);
  if (record == "right3_c2f") values.push_back(0);
  if (record == "left3_c2f" || record == "right3_c2f" || record == "advect_f2f") {
    values.insert(values.begin(), 0);
    values.push_back(0);
  }
  return values;
}

}  // namespace

void expect_plain_loops(const Outcomes& outcomes, const Sample& sample, double tolerance) {
  const PlainColumn& first = sample.columns.front();
  std::vector<std::map<std::string, Expectation>> columns;
  columns.reserve(sample.columns.size());
  for (const PlainColumn& column : sample.columns) columns.push_back(expectations(column));
  for (const auto& [name, outcome] : outcomes) {
    SCOPED_TRACE(name + " on " + std::to_string(first.cells) + " levels");
    const Expectation& expected = columns.front().at(name);
    if (first.cells < (first.periodic ? expected.fewest_periodic_levels : expected.fewest_levels)) {
      EXPECT_TRUE(outcome.refusal.starts_with("fuse: " + expected.refuser + " needs at least "))
          << "the message is \"" << outcome.refusal << '"';
      continue;
    }
    std::vector<double> want;
    for (const auto& column : columns) {
      const Line& values = column.at(name).values;
      want.insert(want.end(), std::begin(values), std::end(values));
    }
    // The inputs are of order one, and in the shortest columns some results cancel to nothing.
    EXPECT_LE(scaled_error(outcome.values, want, std::max(1.0, max_magnitude(want))), tolerance)
        << outcome.refusal;
  }
}

void expect_whole_family(const Outcomes& outcomes, Family family) {
  for (const auto& [name, expected] : expectations(random_sample(3, false).columns.front())) {
    EXPECT_TRUE(expected.family != family || outcomes.contains(name)) << name << " was left out";
  }
}

void expect_records(const Outcomes& outcomes, const ReferenceFile& file,
                    const std::vector<Family>& families) {
  const PlainColumn column = file_sample(file).columns.front();
  const auto catalogue = expectations(column);
  const auto climacore = climacore_expectations(column);
  int compared = 0;
  for (const std::string& record : file.names()) {
    if (is_input(record)) continue;
    ASSERT_TRUE(catalogue.contains(record)) << "no test runs " << record;
    const Expectation& expected = catalogue.at(record);
    if (std::ranges::count(families, expected.family) == 0) continue;
    ASSERT_TRUE(outcomes.contains(record)) << record << " was left out";
    std::vector<double> want = column.periodic ? file[record] : padded(record, file[record]);
    SCOPED_TRACE(record);
    if (is_limited_flux(record) || record.starts_with("transport_"))
      want = where_formulas_agree(want, climacore.at(record).values, expected.values);
    const Outcome& outcome = outcomes.at(record);
    EXPECT_LE(scaled_error(outcome.values, want), 1e-13) << outcome.refusal;
    ++compared;
  }
  EXPECT_GT(compared, 0);
}

Sample on_equal_cells(const ReferenceFile& file) {
  Sample sample = file_sample(file);
  std::iota(sample.edges.begin(), sample.edges.end(), 0.0);
  PlainColumn& column = sample.columns.front();
  column.w_f /= column.dz_f;
  for (Line* line : {&column.dz_c, &column.dz_f, &column.J_c, &column.J_f, &column.g33_c, &column.g33_f})
    *line = 1;
  return sample;
}

void expect_limiter_records(const Outcomes& outcomes, const ReferenceFile& file) {
  const PlainColumn column = on_equal_cells(file).columns.front();
  const auto catalogue = expectations(column), climacore = climacore_expectations(column);
  for (const std::string& record : file.names()) {
    if (!is_limited_flux(record)) continue;
    SCOPED_TRACE(record);
    const bool same = record.starts_with("zalesak") ||
                      (record.starts_with("vanleer_") && !record.starts_with("vanleer_positive") &&
                       !record.ends_with("first"));
    const std::vector<double> want =
        same ? file[record]
             : where_formulas_agree(file[record], climacore.at(record).values, catalogue.at(record).values);
    EXPECT_LE(scaled_error(outcomes.at(record).values, want), 1e-13);
  }
}

}  // namespace fuse::testing
