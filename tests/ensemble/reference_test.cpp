// CTest label: reference-ensemble
// The driven qubit's ensemble, against SciPy.
#include <vector>

#include "ensemble/qubit_file.hpp"
#include "qubit/ensemble.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

/// The dense products of all members take minutes under the sanitizers, which learn as much from one.
int member_count([[maybe_unused]] const ReferenceFile& file) {
#ifdef __SANITIZE_ADDRESS__
  return 1;
#else
  return file.shape("w")[0];
#endif
}

Grid<double> grid_for(const ReferenceFile& file, const Device& device) {
  return {Columns(member_count(file)), uniform_levels(unknowns_in(file), 0, 1), device};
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
  const auto grid = grid_for(file, device);
  const auto before = kernels_launched();
  expect_final_states(file, grid, make_sparse_matrix(grid, unknowns_in(file), entries_of(file, "L")),
                      make_sparse_matrix(grid, unknowns_in(file), entries_of(file, "Lt")));
  EXPECT_EQ(kernels_launched() - before, 1);
}

TEST_P(DrivenQubit, DenseMatricesMatchTheReferenceInOneKernel) {
  const ReferenceFile file("ensemble");
  const auto grid = grid_for(file, device);
  const auto before = kernels_launched();
  expect_final_states(file, grid, make_dense_matrix(grid, unknowns_in(file), values_of(file, "L")),
                      make_dense_matrix(grid, unknowns_in(file), values_of(file, "Lt")));
  EXPECT_EQ(kernels_launched() - before, 1);
}

}  // namespace
}  // namespace fuse::testing
