// A CUDA program with its own allocation, stream and graph, one step of which is written with fuse.
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <fuse/fuse.hpp>
#include <numbers>
#include <stdexcept>
#include <vector>

#include "support/command_line.hpp"

namespace {

#ifdef __CUDACC__

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// The program's own kernel, which runs in the same graph as fuse's.
__global__ void add_heat(double* T, std::size_t count, double amount) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) T[index] += amount;
}

bool run_steps(cudaStream_t stream, double* array, int columns, int levels, int steps) {
  using namespace fuse;
  constexpr double heat = 0.25;
  const std::size_t count = static_cast<std::size_t>(columns) * levels;
  const Grid<double> grid(Columns(columns), uniform_levels(levels, 0, levels), gpu(0, {.stream = stream}));
  const auto wave = [&](double z) { return std::cos(std::numbers::pi * z / levels); };
  const auto T =
      make_view(grid, centers, array, {.column = 1, .level = columns}, "T").fill([&](const Position& p) {
        return wave(p.z);
      });
  const auto dt = make_parameter(grid, 0, "dt");
  const double diffusivity = 1;
  const Prepared step = prepare(into(T) = diffuse_z(T, diffusivity, dt));

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add_heat<<<(count + 255) / 256, 256, 0, stream>>>(array, count, heat);
  check(cudaGetLastError());
  step.run();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&runnable, graph));

  // The wave is an eigenvector of the operator, so each step only scales it.
  const double decay_rate = 4 * std::pow(std::sin(std::numbers::pi / 2 / levels), 2);
  double amplitude = 1;
  for (int done = 0; done < steps; ++done) {
    dt.set(1 + done);
    check(cudaGraphLaunch(runnable, stream));
    amplitude /= 1 + (1 + done) * decay_rate;
  }
  const std::vector<double> result = T.to_host();
  check(cudaGraphExecDestroy(runnable));
  check(cudaGraphDestroy(graph));

  bool right = true;
  for (std::size_t index = 0; index < count; ++index) {
    const double expected = heat * steps + amplitude * wave(static_cast<double>(index % levels) + 0.5);
    right = right && std::fabs(result[index] - expected) <= 1e-10 * (1 + steps);
  }
  std::printf("After %d runs of the graph the wave has an amplitude of %.6f, and the array %s.\n", steps,
              amplitude, right ? "agrees" : "DISAGREES");
  return right;
}

bool run(int columns, int levels, int steps) {
  if (fuse::gpu_count() == 0) return std::puts("skipped: there is no GPU") >= 0;
  cudaStream_t stream = nullptr;
  double* array = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&array, sizeof(double) * columns * levels));
  const bool right = run_steps(stream, array, columns, levels, steps);
  check(cudaFree(array));
  check(cudaStreamDestroy(stream));
  return right;
}

#else

bool run(int /*columns*/, int /*levels*/, int /*steps*/) {
  return std::puts("skipped: this was compiled without CUDA") >= 0;
}

#endif

}  // namespace

int main(int count, char** arguments) {
  int columns = 100'000, levels = 63, steps = 100;
  examples::CommandLine flags("own_arrays", "Diffuses heat in a CUDA program's own array, stream and graph.");
  flags.add_whole_number("--columns", columns, "columns");
  flags.add_whole_number("--levels", levels, "cells in each column");
  flags.add_whole_number("--steps", steps, "runs of the graph");
  flags.add_shortcut("--quick", {"--columns", "101", "--steps", "5"}, "a short run");
  return flags.run(count, arguments, [&] { return run(columns, levels, steps); });
}
