// The `floor` variants. A floor moves a workload's bytes and does none of its arithmetic, so its time is the
// least that the workload could take.
#pragma once

#include "scene.hpp"

namespace bench {

/// Moves as many bytes as the scene's inputs and outputs hold. Columns must be padded to 64 values, and there
/// must be one to four inputs for each output.
Job floor_job(const Scene& scene);

/// Moves as many bytes as the scene's fused plan does, reading one half of them and writing the other. It
/// suits work that reads its own outputs or passes values between kernels. The grid must have 63 levels.
Job planned_floor_job(const Scene& scene);

}  // namespace bench
