// Reads the driven qubit's reference file, which may be of any size.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstddef>
#include <string>
#include <vector>

#include "qubit/operators.hpp"
#include "support/reference_file.hpp"

namespace fuse::testing {

using qubit::Number;

inline int unknowns_in(const ReferenceFile& file) { return static_cast<int>(file["rho0_re"].size()); }

inline std::vector<Number> numbers_of(const ReferenceFile& file, const std::string& name) {
  const std::vector<double>&re = file[name + "_re"], &im = file[name + "_im"];
  std::vector<Number> numbers(re.size());
  for (std::size_t index = 0; index < re.size(); ++index) numbers[index] = {re[index], im[index]};
  return numbers;
}

inline qubit::Entries entries_of(const ReferenceFile& file, const std::string& name) {
  qubit::Entries entries;
  for (const Number& value : numbers_of(file, name)) {
    const std::size_t index = entries.size();
    entries.push_back(
        {static_cast<int>(file[name + "_row"][index]), static_cast<int>(file[name + "_col"][index]), value});
  }
  return entries;
}

inline std::vector<Number> values_of(const ReferenceFile& file, const std::string& name) {
  const std::size_t unknowns = unknowns_in(file);
  std::vector<Number> values(unknowns * unknowns);
  for (const auto& [row, column, value] : entries_of(file, name)) values.at(row * unknowns + column) = value;
  return values;
}

template <class Value>
::testing::AssertionResult within(double tolerance, const std::vector<Value>& got,
                                  const std::vector<Number>& want) {
  if (got.size() != want.size())
    return ::testing::AssertionFailure() << got.size() << " values, not " << want.size();
  for (std::size_t index = 0; index < want.size(); ++index) {
    const double error = std::abs(Number(got[index].real(), got[index].imag()) - want[index]);
    if (!(error <= tolerance))
      return ::testing::AssertionFailure() << "value " << index << " is off by " << error;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace fuse::testing
