// Compiles the cases of the implicit tendency in double.
#include "tendency.hpp"
#include "workloads.hpp"

void bench::add_double_tendency_cases(const Target& target) { add_tendency_cases<double>(target, "f64"); }
