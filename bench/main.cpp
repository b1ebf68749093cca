// The benchmark program. It takes Google Benchmark's flags, and fails if any selected case gives a wrong
// result.
#include <benchmark/benchmark.h>

#include <fuse/core/device.hpp>
#include <optional>

#include "workloads.hpp"

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;

  const bench::Target targets[] = {
      {"cpu", fuse::cpu()}, {"cuda", fuse::gpu_count() > 0 ? std::optional(fuse::gpu()) : std::nullopt}};
  for (const bench::Target& target : targets) {
    benchmark::AddCustomContext(target.name, target.device ? target.device->name() : "none");
    for (const bench::AddCases add : bench::workloads()) add(target);
  }
  const bool passed = bench::run_cases();
  benchmark::Shutdown();
  return passed ? 0 : 1;
}
