// CTest label: reference-ensemble
// The driven qubit's ensemble, against SciPy.
#include <complex>
#include <cstddef>
#include <string>
#include <vector>

#include "qubit/ensemble.hpp"
#include "support/devices.hpp"
#include "support/reference_file.hpp"

namespace fuse::testing {
namespace {

using qubit::Number;
using qubit::unknowns;

std::vector<Number> numbers_of(const ReferenceFile& file, const std::string& name) {
  const std::vector<double>&re = file[name + "_re"], &im = file[name + "_im"];
  std::vector<Number> numbers(re.size());
  for (std::size_t index = 0; index < re.size(); ++index) numbers[index] = {re[index], im[index]};
  return numbers;
}

qubit::Entries entries_of(const ReferenceFile& file, const std::string& name) {
  qubit::Entries entries;
  for (const Number& value : numbers_of(file, name)) {
    const std::size_t index = entries.size();
    entries.push_back(
        {static_cast<int>(file[name + "_row"][index]), static_cast<int>(file[name + "_col"][index]), value});
  }
  return entries;
}

std::vector<Number> values_of(const ReferenceFile& file, const std::string& name) {
  std::vector<Number> values(unknowns * unknowns);
  for (const auto& [row, column, value] : entries_of(file, name)) values[row * unknowns + column] = value;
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

/// The dense products of all members take minutes under the sanitizers, which learn as much from one.
int member_count([[maybe_unused]] const ReferenceFile& file) {
#ifdef __SANITIZE_ADDRESS__
  return 1;
#else
  return file.shape("w")[0];
#endif
}

/// Takes every member from the file's first state to its end, and compares.
template <SharedMatrix Matrix>
void expect_final_states(const ReferenceFile& file, const Grid<double>& grid, const Matrix& L,
                         const Matrix& Lt) {
  const auto w =
      make_field(grid, surface, "w").fill([&](const Position& at) { return file["w"][at.column]; });
  const std::vector<Number> rho0 = numbers_of(file, "rho0");
  const auto rho =
      make_field<Complex>(grid, centers, "rho").fill([&](const Position& at) { return rho0[at.level]; });
  materialize(dormand_prince<8>(rho, qubit::master_equation(L, Lt, file.scalar("A"), w), 0,
                                file.scalar("t_end"), {{.relative = 2e-10, .absolute = 2e-10}}));
  std::vector<Number> want = numbers_of(file, "rho");
  want.resize(rho.size());
  EXPECT_TRUE(within(1e-8, rho.to_host(), want));
}

FUSE_DEVICE_SUITE(DrivenQubit);

TEST_P(DrivenQubit, SparseMatricesMatchTheReferenceInOneKernel) {
  const ReferenceFile file("ensemble");
  const auto grid = qubit::ensemble_grid(member_count(file), device);
  const auto before = kernels_launched();
  expect_final_states(file, grid, make_sparse_matrix(grid, unknowns, entries_of(file, "L")),
                      make_sparse_matrix(grid, unknowns, entries_of(file, "Lt")));
  EXPECT_EQ(kernels_launched() - before, 1);
}

TEST_P(DrivenQubit, DenseMatricesMatchTheReferenceInOneKernel) {
  const ReferenceFile file("ensemble");
  const auto grid = qubit::ensemble_grid(member_count(file), device);
  const auto before = kernels_launched();
  expect_final_states(file, grid, make_dense_matrix(grid, unknowns, values_of(file, "L")),
                      make_dense_matrix(grid, unknowns, values_of(file, "Lt")));
  EXPECT_EQ(kernels_launched() - before, 1);
}

TEST_P(DrivenQubit, TheExamplePosesTheSameProblem) {
  const ReferenceFile file("ensemble");
  EXPECT_TRUE(within(1e-14, qubit::liouvillian().values(), values_of(file, "L")));
  EXPECT_TRUE(within(0, qubit::drive().values(), values_of(file, "Lt")));
  EXPECT_EQ(qubit::liouvillian().entries().size(), file["L_row"].size());
  EXPECT_EQ(qubit::drive().entries().size(), file["Lt_row"].size());
  EXPECT_TRUE(
      within(0, qubit::ground_state(qubit::ensemble_grid(1, device)).to_host(), numbers_of(file, "rho0")));

  const qubit::Sweep sweep;
  EXPECT_EQ(sweep.amplitude, file.scalar("A"));
  EXPECT_EQ(sweep.end, file.scalar("t_end"));
  const auto w = qubit::frequencies(qubit::ensemble_grid(file.shape("w")[0], device), sweep).to_host();
  EXPECT_LE(scaled_error(w, file["w"]), 1e-15);
}

}  // namespace
}  // namespace fuse::testing
