// Runs the hand-written Kessler scheme on copies of a scene's fields, in the order that suits the device.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include "../harness/own_array.hpp"
#include "../harness/scene.hpp"
#include "hand_written_cpu.hpp"
#include "plain_loop.hpp"

#ifdef __CUDACC__
#include "hand_written_cuda.cuh"
#endif

namespace bench::hand_written::kessler {

/// The order of the scene's inputs. Its outputs are the state and then the rain rate.
enum Input { theta, qv, qc, qr, rho, exner };
inline constexpr int state_count = rho;

inline std::size_t index_of(const GridData& grid, std::size_t column, std::size_t k) {
  return grid.device.is_gpu() ? k * grid.columns.count() + column : column * pitch + k;
}

template <std::floating_point Real>
OwnArray<Real> copy_in(const Scene& scene, int input) {
  const GridData& grid = *scene.grid;
  fuse::detail::HostArray host(*scene.inputs[input]);
  host.download(grid);
  const bool water = input == qv || input == qc || input == qr;
  std::vector<Real> values(grid.columns.count() * pitch);
  for (int column = 0; column < grid.columns.count(); ++column) {
    for (int k = 0; k < levels; ++k) values[index_of(grid, column, k)] = host.get(column, k);
    values[index_of(grid, column, levels)] = water ? 0 : host.get(column, levels - 1);
  }
  return {grid, values};
}

template <std::floating_point Real>
void copy_out(const GridData& grid, const OwnArray<Real>& array, const ScalarArray& output) {
  const std::vector<Real> values = array.to_host();
  fuse::detail::HostArray host(output);
  for (int column = 0; column < grid.columns.count(); ++column) {
    for (int k = 0; k < levels; ++k) host.set(column, k, values[index_of(grid, column, k)]);
  }
  host.upload(grid);
}

template <std::floating_point Real>
Job make_job(const Scene& scene, double dt) {
  if (scene.grid->levels.count() != levels)
    throw std::invalid_argument("the hand-written Kessler scheme needs 63 levels");
  std::vector<OwnArray<Real>> own, initial;
  for (int input = theta; input <= exner; ++input) {
    own.push_back(copy_in<Real>(scene, input));
    if (input < state_count) initial.push_back(copy_in<Real>(scene, input));
  }
  Arrays<Real> arrays{.columns = static_cast<int>(scene.grid->columns.count()),
                      .dt = static_cast<Real>(dt),
                      .theta = own[theta].data(),
                      .qv = own[qv].data(),
                      .qc = own[qc].data(),
                      .qr = own[qr].data(),
                      .precipitation = reinterpret_cast<Real*>(scene.outputs.back()->buffer.data()),
                      .rho = own[rho].data(),
                      .exner = own[exner].data(),
                      .h = {}};
  const std::vector<double> h = kessler_spacings(scene.grid->levels);
  for (int k = 0; k < pitch; ++k) arrays.h[k] = h[std::min(k, levels - 1)];

  const auto run = [arrays, own, runtime = scene.grid->runtime()] {
#ifdef __CUDACC__
    if (runtime->is_gpu()) return run_on_gpu(arrays, static_cast<const fuse::detail::CudaRuntime&>(*runtime));
#endif
    run_on_cpu(arrays);
  };
  const auto reset = [own, initial] {
    for (int f = 0; f < state_count; ++f) own[f].copy_from(initial[f]);
  };
  const auto collect = [own, grid = scene.grid, outputs = scene.outputs] {
    for (int f = 0; f < state_count; ++f) copy_out(*grid, own[f], *outputs[f]);
  };
  return {scene.grid, scene.outputs, scene.expected, run, bytes_of(scene.inputs) + bytes_of(scene.outputs),
          reset,      collect};
}

}  // namespace bench::hand_written::kessler
