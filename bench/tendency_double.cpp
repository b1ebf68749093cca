// Compiles the cases of the implicit tendency in double.
#include "tendency.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

void add_cases_for(const Target& target) { add_tendency_cases<double>(target, "f64"); }

const Workload listed(add_cases_for);

}  // namespace
}  // namespace bench
