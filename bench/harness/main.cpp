// The benchmark program. It takes Google Benchmark's flags, and fails if any selected case gives a wrong
// result.
#include <benchmark/benchmark.h>

#include <fuse/device/device.hpp>
#include <optional>

#include "support/ranks.hpp"
#include "workloads.hpp"

namespace {

int run(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;

  const bench::Target targets[] = {
      {"cpu", fuse::cpu()},
      {"cuda", fuse::gpu_count() > 0 ? std::optional(examples::own_gpu()) : std::nullopt}};
  for (const bench::Target& target : targets) {
    benchmark::AddCustomContext(target.name, target.device ? target.device->name() : "none");
    for (const bench::AddCases add : bench::workloads()) add(target);
  }
  const bool passed = bench::run_cases();
  benchmark::Shutdown();
  return passed ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) {
  return examples::on_each_rank([&] { return run(count, arguments); });
}
