// Host only
#include "support/operator_checks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace fuse::testing {
namespace {

bool is_input(const std::string& record) {
  static const std::set<std::string> inputs = {
      "z_edges", "z_f", "z_c",  "J_f",  "J_c",   "a_c", "b_c",       "w_f",    "A_f",        "a_f",    "q_c",
      "q_f",     "w_c", "u1_c", "u2_c", "rho_c", "dt",  "bc_bottom", "bc_top", "bc2_bottom", "bc2_top"};
  return inputs.contains(record);
}

/// The files have oddities here, where fuse follows the textbook.
bool differs_on_purpose(const std::string& record) {
  return record.starts_with("tvd_superbee") || record.starts_with("vanleer_positive");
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
  int compared = 0;
  for (const std::string& record : file.names()) {
    if (is_input(record)) continue;
    ASSERT_TRUE(catalogue.contains(record)) << "no test runs " << record;
    const Expectation& expected = catalogue.at(record);
    if (std::ranges::count(families, expected.family) == 0) continue;
    ASSERT_TRUE(outcomes.contains(record)) << record << " was left out";
    std::vector<double> want = column.periodic ? file[record] : padded(record, file[record]);
    if (differs_on_purpose(record)) want.assign(std::begin(expected.values), std::end(expected.values));
    const Outcome& outcome = outcomes.at(record);
    EXPECT_LE(scaled_error(outcome.values, want), 1e-13) << record << ' ' << outcome.refusal;
    ++compared;
  }
  EXPECT_GT(compared, 0);
}

}  // namespace fuse::testing
