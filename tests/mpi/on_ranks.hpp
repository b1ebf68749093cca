// What the tests that run on several ranks share.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <fuse/mpi/distribute.hpp>
#include <random>

#include "support/own_part.hpp"

namespace fuse::testing {

inline int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

/// The same however the columns are dealt out, and different at each copy of a node.
template <class G>
auto noise(const G& grid, int seed) {
  return make_field(grid, centers).fill([&](const Position& at) {
    std::minstd_rand random(seed + 1000 * (at.level + 100 * grid.columns().index_in_whole(at.column)));
    random.discard(2);
    return std::uniform_real_distribution(1.0, 2.0)(random);
  });
}

inline int run_on_all_ranks(int count, char** arguments) {
  ::testing::InitGoogleTest(&count, arguments);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  if (MPI_Init(&count, &arguments) != MPI_SUCCESS) return 2;
  const int status = RUN_ALL_TESTS();
  return MPI_Finalize() == MPI_SUCCESS ? status : 2;
}

}  // namespace fuse::testing
