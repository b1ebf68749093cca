// Host only
// Moves a floor's bytes: with one copy on a GPU, and with a loop of additions on a CPU.
#include "floor.hpp"

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <stdexcept>

#include "streaming.hpp"

namespace bench {
namespace {

/// The number of values from the start of one column to the start of the next.
constexpr int pitch = 64;

/// Writes the sum of one column of each of `terms`. `ahead` is the distance to the values to prefetch.
template <bool Streaming, bool Prefetching, std::floating_point Real, std::same_as<Real>... Terms>
void write_sum(Real* out, std::int64_t ahead, const Terms*... terms) {
  constexpr int line = values_per_line<Real>;
  for (int first = 0; first < pitch; first += line) {
    if constexpr (Prefetching) (prefetch<line>(terms + ahead + first), ...);
    alignas(cache_line) Real buffer[line];
    Real* sums = Streaming ? buffer : out + first;
#pragma omp simd
    for (int k = 0; k < line; ++k) sums[k] = (... + terms[first + k]);
    if constexpr (Streaming) stream<line>(out + first, buffer);
  }
}

/// With n outputs, output f gets the sum of the inputs f, f + n, f + 2n and so on. The inputs are prefetched
/// `Lookahead` columns early, unless that is 0.
template <std::floating_point Real, bool Streaming, int Lookahead>
void add_arrays(const ScalarArrays& inputs, const ScalarArrays& outputs) {
  const auto pointers = [](const ScalarArrays& arrays) {
    std::vector<Real*> result;
    for (const auto& array : arrays) result.push_back(reinterpret_cast<Real*>(array->buffer.data()));
    return result;
  };
  const std::vector<Real*> from = pointers(inputs);
  const std::vector<Real*> to = pointers(outputs);
  const std::size_t n = to.size();
  const std::int64_t columns = outputs.front()->columns;
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::int64_t start = column * pitch;
      const std::int64_t ahead = column + Lookahead < columns ? Lookahead * pitch : 0;
      for (std::size_t f = 0; f < n; ++f) {
        const auto add = [&](const auto*... terms) {
          write_sum<Streaming, Lookahead != 0>(to[f] + start, ahead, (terms + start)...);
        };
        if (f + 3 * n < from.size()) {
          add(from[f], from[f + n], from[f + 2 * n], from[f + 3 * n]);
        } else if (f + 2 * n < from.size()) {
          add(from[f], from[f + n], from[f + 2 * n]);
        } else if (f + n < from.size()) {
          add(from[f], from[f + n]);
        } else {
          add(from[f]);
        }
      }
    }
    finish_streaming();
  }
}

using Loop = void (*)(const ScalarArrays& inputs, const ScalarArrays& outputs);

/// Whether streaming and prefetching pay depends on the CPU, its threads and the number of arrays. A floor
/// must be as low as it can be, so this times each form of the loop on the scene and returns the fastest.
template <std::floating_point Real>
Loop fastest_loop(const Scene& scene) {
  constexpr int rounds = 4;
  constexpr Loop loops[] = {add_arrays<Real, false, 0>, add_arrays<Real, false, 2>, add_arrays<Real, true, 0>,
                            add_arrays<Real, true, 1>, add_arrays<Real, true, 4>};
  Loop fastest = loops[0];
  double least = std::numeric_limits<double>::infinity();
  // The forms take turns, so that a busy spell on the machine does not count against only one of them.
  for (int round = 0; round < rounds; ++round) {
    for (const Loop loop : loops) {
      const auto run = [&] { loop(scene.inputs, scene.outputs); };
      run();  // This call is not timed, since the cache still holds what the previous form left there.
      const double seconds = scene.grid->runtime()->seconds(run);
      if (seconds < least) {
        least = seconds;
        fastest = loop;
      }
    }
  }
  return fastest;
}

Job loop_job(const Scene& scene) {
  std::vector<Expected> expected(scene.outputs.size());
  for (std::size_t input = 0; input < scene.inputs.size(); ++input) {
    const std::size_t output = input % expected.size();
    const std::vector<double> term =
        read_sample(*scene.grid, *scene.inputs[input], scene.outputs[output]->rows);
    std::vector<double>& sum = expected[output].values;
    sum.resize(term.size());
    for (std::size_t index = 0; index < term.size(); ++index) sum[index] += term[index];
  }
  const Loop loop = is_double(*scene.grid) ? fastest_loop<double>(scene) : fastest_loop<float>(scene);
  const auto run = [loop, inputs = scene.inputs, outputs = scene.outputs] { loop(inputs, outputs); };
  return {scene.grid, scene.outputs, expected, run, bytes_of(scene.inputs) + bytes_of(scene.outputs)};
}

/// Makes an array on the grid's device, with a number of columns of its own.
std::shared_ptr<ScalarArray> make_block(const GridData& grid, const fuse::detail::ArrayShape& shape,
                                        std::int64_t columns) {
  const auto block = std::make_shared<ScalarArray>(grid.describe_array(shape, "copy"));
  block->columns = columns;
  block->buffer = fuse::detail::Buffer(grid.runtime(), block->bytes());
  return block;
}

/// The job is a single copy, which reads half of the bytes and writes the other half.
Job copy_job(const Scene& scene) {
  const GridData& grid = *scene.grid;
  const ScalarArray& output = *scene.outputs.front();
  const std::int64_t columns = output.columns * (std::ssize(scene.inputs) + std::ssize(scene.outputs)) / 2;
  const auto from = make_block(grid, output.shape, columns);
  const auto to = make_block(grid, output.shape, columns);
  std::size_t filled = 0;
  for (const auto& input : scene.inputs) {
    const std::size_t bytes = std::min(input->bytes(), from->bytes() - filled);
    grid.runtime()->copy(from->buffer.data() + filled, input->buffer.data(), bytes);
    filled += bytes;
  }
  const auto run = [runtime = grid.runtime(), from, to] {
    runtime->copy(to->buffer.data(), from->buffer.data(), from->bytes());
  };
  const Expected expected{.values = read_sample(grid, *from, from->rows)};
  return {scene.grid, {to}, {expected}, run, bytes_of(scene.inputs) + bytes_of(scene.outputs)};
}

}  // namespace

Job floor_job(const Scene& scene) {
  const std::size_t inputs = scene.inputs.size();
  const std::size_t outputs = scene.outputs.size();
  const auto padded = [](const auto& array) {
    return array->column_bytes == pitch * size_of(array->shape.type);
  };
  if (inputs < outputs || inputs > 4 * outputs || !std::ranges::all_of(scene.inputs, padded) ||
      !std::ranges::all_of(scene.outputs, padded)) {
    throw std::invalid_argument(
        "the floor needs columns of 64 values, and one to four inputs for each output");
  }
  return scene.grid->device.is_gpu() ? copy_job(scene) : loop_job(scene);
}

Job planned_floor_job(const Scene& scene) {
  // A model's step moves several times as many bytes as its fields hold. The floor therefore goes several
  // times through arrays of at most this size in all, which is still far more than a cache holds.
  constexpr std::int64_t most_memory = std::int64_t{1} << 30;
  // One core draws more from memory when it walks through several arrays together, as a kernel does.
  constexpr int pairs = 4;

  const GridData& grid = *scene.grid;
  const std::int64_t bytes = scene.planned_bytes();
  const std::int64_t repeats = 1 + bytes / most_memory;
  const std::int64_t columns = bytes / (repeats * 2 * pairs * pitch * size_of(grid.real));
  const fuse::detail::ArrayShape shape{.type = grid.real, .place = fuse::detail::Place::faces};

  Scene copies;
  copies.grid = scene.grid;
  std::mt19937_64 generator(1);
  for (int pair = 0; pair < pairs; ++pair) {
    copies.inputs.push_back(make_block(grid, shape, columns));
    copies.outputs.push_back(make_block(grid, shape, columns));
    fill_repeating(grid, *copies.inputs.back(),
                   [&](int) { return std::uniform_real_distribution<double>(-1, 1)(generator); });
  }
  Job job = floor_job(copies);
  job.run = [repeats, once = job.run] {
    for (std::int64_t repeat = 0; repeat < repeats; ++repeat) once();
  };
  job.bytes_moved *= repeats;
  return job;
}

}  // namespace bench
