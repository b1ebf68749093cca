// Host only
// Loads one variable of a NetCDF file as columns, and prints its layout and its statistics.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fuse/io/read.hpp>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/sample_file.hpp"
#include "support/command_line.hpp"

namespace {

void print_statistics(const fuse::NetcdfVariable& variable) {
  double lowest = std::numeric_limits<double>::quiet_NaN(), highest = lowest;
  long double sum = 0;
  long long valid = 0, missing = 0;
  for (const double value : variable.values()) {
    if (std::isnan(value)) {
      ++missing;
      continue;
    }
    lowest = valid == 0 ? value : std::min(lowest, value);
    highest = valid == 0 ? value : std::max(highest, value);
    sum += value;
    ++valid;
  }
  const double mean = valid == 0 ? lowest : static_cast<double>(sum / valid);
  std::printf("%s\n  units: %s\n", variable.describe().c_str(), variable.units().c_str());
  std::printf("columns=%lld levels=%lld min=%.9g max=%.9g mean=%.9g missing=%lld\n",
              static_cast<long long>(variable.column_count()), static_cast<long long>(variable.level_count()),
              lowest, highest, mean, missing);
}

/// The library's messages name members of `ReadOptions`. This replaces those names with the program's flags.
std::string in_terms_of_flags(std::string message) {
  for (const std::string member :
       {"time_dimension", "level_dimension", "column_dimensions", "select", "time", "top_down"}) {
    std::string flag = " --" + member;
    std::ranges::replace(flag, '_', '-');
    const std::size_t place = message.find(" ." + member);
    if (place != std::string::npos) message.replace(place, member.size() + 2, flag);
  }
  return message;
}

void add_column_dimensions(fuse::ReadOptions& options, const std::string& names) {
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = names.find(',', start);
    options.column_dimensions.push_back(names.substr(start, end - start));
  }
}

void add_selection(fuse::ReadOptions& options, const std::string& text) {
  const std::size_t sign = text.rfind('=');
  const char* end = text.data() + text.size();
  std::int64_t index = 0;
  const auto [stop, error] = std::from_chars(text.data() + (sign + 1), end, index);
  if (sign == std::string::npos || error != std::errc{} || stop != end) {
    throw std::invalid_argument("--select takes NAME=INDEX, not '" + text + "'");
  }
  options.select.emplace_back(text.substr(0, sign), index);
}

bool read_sample() {
  using namespace fuse;
  const examples::SampleFile sample({{"level", 2}, {"column", 3}});
  sample.add("level", {0}, "m", {10, 20});
  sample.add("T", {0, 1}, "K", {250, 251, 252, 280, -1, 282});
  const std::string path = sample.path();
  const NetcdfVariable variable(path, "T");
  const Grid<double> grid(variable.columns(), uniform_levels(variable.level_count(), 0, 1), cpu());
  const auto T = read_netcdf(make_field(grid, centers, "T"), path, "T", {.missing = 0});
  print_statistics(variable);
  return T.to_host() == std::vector<double>{250, 280, 251, 0, 252, 282};
}

}  // namespace

int main(int count, char** arguments) {
  std::string path, name;
  int time = 0;
  bool quick = false;
  fuse::ReadOptions options;
  examples::CommandLine flags("read_netcdf", "Loads a variable as columns, and prints its statistics.");
  flags.add_positional("FILE", path, "a classic or NetCDF-4 file");
  flags.add_positional("VARIABLE", name, "a variable in it");
  flags.add_whole_number("--time", time, "the index along the time axis", 0);
  flags.add_text("--time-dimension", "NAME", options.time_dimension,
                 "the time axis, if the file does not say");
  flags.add_text("--level-dimension", "NAME", options.level_dimension,
                 "the vertical axis, if the file does not say");
  flags.add_text("--column-dimensions", "NAME,...", "the horizontal axes, if the file does not say",
                 [&](const std::string& text) { add_column_dimensions(options, text); });
  flags.add_text("--select", "NAME=INDEX", "one index of a dimension; may be repeated",
                 [&](const std::string& text) { add_selection(options, text); });
  flags.add_text("--top-down", "yes|no", "whether the first level is the highest, if the file does not say",
                 [&](const std::string& text) {
                   if (text != "yes" && text != "no")
                     throw std::invalid_argument("--top-down takes yes or no, not '" + text + "'");
                   options.top_down = text == "yes";
                 });
  flags.add_switch("--quick", quick, "write a tiny file, and read that");
  return flags.run(count, arguments, [&] {
    if (quick && !path.empty())
      throw std::invalid_argument("--quick reads a file of its own, and takes none");
    if (quick) return read_sample();
    if (path.empty()) throw std::invalid_argument("give a file and a variable; try --help");
    options.time = time;
    try {
      print_statistics(fuse::NetcdfVariable(path, name, options));
    } catch (const fuse::Error& error) {
      throw std::runtime_error(in_terms_of_flags(error.what()));
    }
    return true;
  });
}
