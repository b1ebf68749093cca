// Runs cuSPARSE's two batched tridiagonal solvers, each on copies of a scene's fields in its own memory
// order.
#pragma once

#include <cusparse.h>

#include <cstddef>
#include <fuse/device/cuda_runtime.cuh>
#include <fuse/grid/storage/host_array.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../harness/own_array.hpp"
#include "../harness/scene.hpp"

#define BENCH_CUSPARSE(call) ::bench::cusparse::check((call), #call)

namespace bench::cusparse {

inline void check(cusparseStatus_t status, const std::string& call) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw std::runtime_error(call + " failed: " + cusparseGetErrorString(status));
}

/// The handle works on the grid's stream, because that is the stream that the harness times.
inline std::shared_ptr<cusparseContext> make_handle(const GridData& grid) {
  cusparseHandle_t created = nullptr;
  BENCH_CUSPARSE(cusparseCreate(&created));
  const std::shared_ptr<cusparseContext> handle(created, cusparseDestroy);
  BENCH_CUSPARSE(
      cusparseSetStream(created, static_cast<const fuse::detail::CudaRuntime&>(*grid.runtime()).stream()));
  return handle;
}

using Array = hand_written::OwnArray<double>;

/// Where the rows of all systems lie in one array.
struct Order {
  int rows;
  int columns;
  bool interleaved;

  [[nodiscard]] std::size_t index(std::size_t column, std::size_t k) const {
    return interleaved ? k * columns + column : column * rows + k;
  }
};

inline Array copy_in(const GridData& grid, const ScalarArray& input, const Order& order) {
  fuse::detail::HostArray host(input);
  host.download(grid);
  std::vector<double> values(static_cast<std::size_t>(order.rows) * order.columns);
  for (int column = 0; column < order.columns; ++column) {
    for (int k = 0; k < order.rows; ++k) values[order.index(column, k)] = host.get(column, k);
  }
  return {grid, values};
}

inline void copy_out(const GridData& grid, const Array& array, const ScalarArray& output,
                     const Order& order) {
  const std::vector<double> values = array.to_host();
  fuse::detail::HostArray host(output);
  for (int column = 0; column < order.columns; ++column) {
    for (int k = 0; k < order.rows; ++k) host.set(column, k, values[order.index(column, k)]);
  }
  host.upload(grid);
}

/// The scene's inputs are the three diagonals, from the lowest, and the right-hand side.
inline Job make_job(const Scene& scene, bool interleaved) {
  constexpr int thomas = 0;  // This picks the interleaved solver's algorithm that does not pivot.
  const GridData& grid = *scene.grid;
  const Order order{grid.levels.count(), static_cast<int>(grid.columns.count()), interleaved};
  std::vector<Array> own, initial;
  for (const auto& input : scene.inputs) {
    own.push_back(copy_in(grid, *input, order));
    initial.push_back(copy_in(grid, *input, order));
  }
  double *a = own[0].data(), *b = own[1].data(), *c = own[2].data(), *x = own[3].data();
  const int rows = order.rows, columns = order.columns;

  const auto handle = make_handle(grid);
  std::size_t bytes = 0;
  if (interleaved) {
    BENCH_CUSPARSE(
        cusparseDgtsvInterleavedBatch_bufferSizeExt(handle.get(), thomas, rows, a, b, c, x, columns, &bytes));
  } else {
    BENCH_CUSPARSE(
        cusparseDgtsv2StridedBatch_bufferSizeExt(handle.get(), rows, a, b, c, x, columns, rows, &bytes));
  }
  const Array work(grid, std::vector<double>(bytes / sizeof(double) + 1));

  const auto run = [=] {
    if (interleaved) {
      BENCH_CUSPARSE(
          cusparseDgtsvInterleavedBatch(handle.get(), thomas, rows, a, b, c, x, columns, work.data()));
    } else {
      BENCH_CUSPARSE(cusparseDgtsv2StridedBatch(handle.get(), rows, a, b, c, x, columns, rows, work.data()));
    }
  };
  // Both solvers work in place, and the interleaved one may also overwrite the matrix.
  const auto reset = [own, initial, interleaved] {
    for (int index = interleaved ? 0 : 3; index < 4; ++index) own[index].copy_from(initial[index]);
  };
  const auto collect = [solution = own[3], order, grid = scene.grid, output = scene.outputs.front()] {
    copy_out(*grid, solution, *output, order);
  };
  return {scene.grid, scene.outputs, scene.expected, run, bytes_of(scene.inputs) + bytes_of(scene.outputs),
          reset,      collect};
}

inline Job strided_job(const Scene& scene) { return make_job(scene, false); }
/// The time leaves out the transposing, so it suits a model that stores its fields level by level.
inline Job interleaved_job(const Scene& scene) { return make_job(scene, true); }

}  // namespace bench::cusparse
