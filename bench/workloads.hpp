// Each of these adds a workload's cases for one device.
#pragma once

#include "harness.hpp"

namespace bench {

// One source file for each precision keeps each compilation short.
void add_double_tendency_cases(const Target& target);
void add_float_tendency_cases(const Target& target);
void add_tracer_cases(const Target& target);
void add_kessler_cases(const Target& target);

}  // namespace bench
