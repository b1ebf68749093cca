// Runs the implicit tendency of a dry atmosphere over mountains, fused and unfused, and compares the two.
#include <cstdio>
#include <exception>
#include <fuse/fuse.hpp>
#include <stdexcept>
#include <string>

#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"

namespace {

constexpr const char* usage =
    R"(usage: tendency [--elements N] [--levels N] [--device cpu|cuda] [--explain] [--quick]
  --elements N  elements along each panel's edge, of 4 x 4 columns each (30)
  --levels N    cells in each column (63)
  --device D    cpu or cuda (a GPU if there is one)
  --explain     also print the fused kernel's plan
  --quick       a small grid: the same as --elements 2
)";

struct Settings {
  atmosphere::Resolution resolution;
  std::string device;
  bool explain = false;
  bool help = false;
};

int whole_number(const std::string& flag, const std::string& value) {
  if (value.empty() || value.size() > 9 || value.find_first_not_of("0123456789") != std::string::npos) {
    throw std::invalid_argument(flag + " takes a whole number, not '" + value + "'");
  }
  return std::stoi(value);
}

Settings parse(int count, char** arguments) {
  Settings settings;
  for (int index = 1; index < count; ++index) {
    const std::string flag = arguments[index];
    const auto value = [&]() -> std::string {
      if (++index == count) throw std::invalid_argument(flag + " needs a value");
      return arguments[index];
    };
    if (flag == "--elements") {
      settings.resolution.elements = whole_number(flag, value());
    } else if (flag == "--levels") {
      settings.resolution.levels = whole_number(flag, value());
    } else if (flag == "--device") {
      settings.device = value();
    } else if (flag == "--explain") {
      settings.explain = true;
    } else if (flag == "--quick") {
      settings.resolution.elements = 2;
    } else if (flag == "--help" || flag == "-h") {
      settings.help = true;
    } else {
      throw std::invalid_argument("unknown argument '" + flag + "'; try --help");
    }
  }
  return settings;
}

fuse::Device device_named(const std::string& name) {
  if (name.empty()) return fuse::best_device();
  if (name == "cpu") return fuse::cpu();
  if (name == "cuda") return fuse::gpu();
  throw std::invalid_argument("--device takes cpu or cuda, not '" + name + "'");
}

bool run(const Settings& settings) {
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>(settings.resolution, device_named(settings.device));
  const auto Y = atmosphere::restless_atmosphere(grid, air);
  const auto Yt = fuse::make_like(Y, "_tendency");
  const auto tendency = atmosphere::implicit_tendency(Y, air);

  if (settings.explain) std::printf("%s\n", fuse::explain(Yt, tendency).c_str());
  const fuse::Comparison comparison = fuse::compare(Yt, tendency);
  const bool agree = comparison.largest_difference() <= 1e-12;
  std::printf("%s\nFused and unfused %s; fused is %.1f times as fast.\n", comparison.report().c_str(),
              agree ? "agree" : "DISAGREE", comparison.unfused.seconds / comparison.fused.seconds);
  return agree;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    const Settings settings = parse(count, arguments);
    if (settings.help) return std::fputs(usage, stdout) < 0 ? 1 : 0;
    return run(settings) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tendency: %s\n", error.what());
    return 2;
  }
}
