// Compiles the cases of the implicit tendency in float.
#include "../harness/workloads.hpp"
#include "cases.hpp"

namespace bench {
namespace {

void add_cases_for(const Target& target) { add_tendency_cases<float>(target, "f32"); }

const Workload listed(add_cases_for);

}  // namespace
}  // namespace bench
