// The least time that a workload can take: that of moving its arrays.
#pragma once

#include "scene.hpp"

namespace bench {

/// Moves as many bytes as the scene's inputs and outputs hold, and does nothing else. Columns must be padded
/// to 64 values, and there must be one to four inputs for each output.
Job floor_job(const Scene& scene);

}  // namespace bench
