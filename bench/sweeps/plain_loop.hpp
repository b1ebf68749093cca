// The expected results of `sweep` and `two_sides`, from plain loops on the host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"

namespace bench::sweeps {

std::vector<Expected> expected_sweep(const Scene& scene);
std::vector<Expected> expected_two_sides(const Scene& scene);

}  // namespace bench::sweeps
