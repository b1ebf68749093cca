// Compiles the cases of the implicit tendency in double.
#include "fortran_order.hpp"
#include "launch.hpp"
#include "tendency.hpp"
#include "workloads.hpp"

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
