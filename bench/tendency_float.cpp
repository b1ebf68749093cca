// Compiles the cases of the implicit tendency in float.
#include "tendency.hpp"
#include "workloads.hpp"

void bench::add_float_tendency_cases(const Target& target) { add_tendency_cases<float>(target, "f32"); }
