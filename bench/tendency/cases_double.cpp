// Compiles the cases of the implicit tendency in double.
#include "../harness/workloads.hpp"
#include "../launch/cases.hpp"
#include "cases.hpp"
#include "fortran_order.hpp"

namespace bench {
namespace {

void add_cases_for(const Target& target) {
  add_tendency_cases<double>(target, "f64");
  add_cases("tendency", target, "f64", fortran_order_scene, {{"fused_fortran_order", fused_job}});
  add_launch_cases(target);
}

const Workload listed(add_cases_for);

}  // namespace
}  // namespace bench
