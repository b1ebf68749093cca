// Host only
#include "floor.hpp"

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <stdexcept>

namespace bench {
namespace {

constexpr int pitch = 64;

/// Output f is the sum of the inputs f, f + outputs, f + 2 outputs and so on.
template <std::floating_point Real>
void move_bytes(const ScalarArrays& inputs, const ScalarArrays& outputs) {
  const auto pointers = [](const ScalarArrays& arrays) {
    std::vector<Real*> result;
    for (const auto& array : arrays) result.push_back(reinterpret_cast<Real*>(array->buffer.data()));
    return result;
  };
  const std::vector<Real*> from = pointers(inputs);
  const std::vector<Real*> to = pointers(outputs);
  const std::size_t count = to.size();
  const std::int64_t columns = outputs.front()->columns;
#pragma omp parallel for schedule(static)
  for (std::int64_t column = 0; column < columns; ++column) {
    const std::int64_t start = column * pitch;
    for (std::size_t f = 0; f < count; ++f) {
      const auto write_sum = [out = to[f] + start](const auto*... terms) {
#pragma omp simd
        for (int k = 0; k < pitch; ++k) out[k] = (... + terms[k]);
      };
      if (f + 3 * count < from.size()) {
        write_sum(from[f] + start, from[f + count] + start, from[f + 2 * count] + start,
                  from[f + 3 * count] + start);
      } else if (f + 2 * count < from.size()) {
        write_sum(from[f] + start, from[f + count] + start, from[f + 2 * count] + start);
      } else if (f + count < from.size()) {
        write_sum(from[f] + start, from[f + count] + start);
      } else {
        write_sum(from[f] + start);
      }
    }
  }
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
  const auto move = is_double(*scene.grid) ? move_bytes<double> : move_bytes<float>;
  const auto run = [move, inputs = scene.inputs, outputs = scene.outputs] { move(inputs, outputs); };
  return {scene.grid, scene.outputs, expected, run, bytes_of(scene.inputs) + bytes_of(scene.outputs)};
}

/// One copy that reads half of the bytes and writes the other half.
Job copy_job(const Scene& scene) {
  const GridData& grid = *scene.grid;
  const auto arrays = std::ssize(scene.inputs) + std::ssize(scene.outputs);
  const auto make_block = [&] {
    const auto block =
        std::make_shared<ScalarArray>(grid.describe_array(scene.outputs.front()->shape, "copy"));
    block->columns = block->columns * arrays / 2;
    block->buffer = fuse::detail::Buffer(grid.runtime(), block->bytes());
    return block;
  };
  const auto from = make_block();
  const auto to = make_block();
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

}  // namespace bench
