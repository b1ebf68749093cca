// Runs the hand-written two-stream scheme on inputs in its own memory order.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "../harness/own_array.hpp"
#include "../harness/scene.hpp"
#include "atmosphere/cloudy_sky.hpp"
#include "hand_written_cpu.hpp"

#ifdef __CUDACC__
#include "hand_written_cuda.cuh"
#endif

namespace bench::hand_written::two_stream {

/// Copies the sky's optics and sunlight to the device, in the order of the members of `Arrays`.
template <std::floating_point Real>
std::vector<OwnArray<Real>> copy_in(const GridData& grid, const atmosphere::CloudySky& sky) {
  const auto columns = static_cast<int>(grid.columns.count());
  std::vector<Real> tau(optics_index(columns, 0, 0)), ssa(tau.size()), g(tau.size());
  std::vector<Real> mu0, flux, albedo_direct, albedo_diffuse;
  for (int column = 0; column < columns; ++column) {
    mu0.push_back(sky.mu0(column));
    for (int point = 0; point < points; ++point) {
      flux.push_back(sky.flux(point));
      albedo_direct.push_back(sky.albedo_direct(column, point));
      albedo_diffuse.push_back(sky.albedo_diffuse(column, point));
      for (int k = 0; k < layers; ++k) {
        const atmosphere::CloudySky::Layer layer = sky.layer(column, point, k);
        const std::size_t index = optics_index(column, point, k);
        tau[index] = layer.tau;
        ssa[index] = layer.ssa;
        g[index] = layer.g;
      }
    }
  }
  return {{grid, tau},           {grid, ssa},           {grid, g}, {grid, mu0}, {grid, flux},
          {grid, albedo_direct}, {grid, albedo_diffuse}};
}

/// The scene's outputs are the upward, downward and direct fluxes.
template <std::floating_point Real>
Job make_job(const Scene& scene, const atmosphere::CloudySky& sky) {
  const auto output = [&](int index) {
    const ScalarArray& flux = *scene.outputs[index];
    if (sky.points() != points || flux.rows != faces ||
        flux.column_bytes != faces * static_cast<int>(sizeof(Real))) {
      throw std::invalid_argument("the hand-written two-stream scheme needs 63 layers and 224 points");
    }
    return reinterpret_cast<Real*>(flux.buffer.data());
  };
  Arrays<Real> arrays{};
  arrays.columns = static_cast<int>(scene.grid->columns.count());
  arrays.up = output(0);
  arrays.down = output(1);
  arrays.direct = output(2);
  const std::vector<OwnArray<Real>> own = copy_in<Real>(*scene.grid, sky);
  std::int64_t bytes = bytes_of(scene.outputs);
  auto array = own.begin();
  for (const Real** input : {&arrays.tau, &arrays.ssa, &arrays.g, &arrays.mu0, &arrays.flux,
                             &arrays.albedo_direct, &arrays.albedo_diffuse}) {
    *input = array->data();
    bytes += array->bytes();
    ++array;
  }

  const auto run = [arrays, own, runtime = scene.grid->runtime()] {
#ifdef __CUDACC__
    if (runtime->is_gpu()) return run_on_gpu(arrays, static_cast<const fuse::detail::CudaRuntime&>(*runtime));
#endif
    run_on_cpu(arrays);
  };
  return {scene.grid, scene.outputs, scene.expected, run, bytes};
}

}  // namespace bench::hand_written::two_stream
