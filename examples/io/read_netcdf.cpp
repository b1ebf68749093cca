// Loads one variable of a NetCDF file as columns, and prints its layout and its statistics.
#include <netcdf.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fuse/io/read.hpp>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "../support/command_line.hpp"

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

/// The library's messages name members of `ReadOptions`, which are flags here.
std::string in_terms_of_flags(std::string message) {
  for (const std::string member :
       {"time_dimension", "level_dimension", "column_dimensions", "select", "time"}) {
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

/// T(level, column) in packed shorts, with one value missing, in a folder that lasts as long as this does.
class SampleFile {
 public:
  SampleFile() : folder_((std::filesystem::temp_directory_path() / "fuse-XXXXXX").string()) {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make the folder " + folder_);
  }
  SampleFile(const SampleFile&) = delete;
  SampleFile& operator=(const SampleFile&) = delete;
  ~SampleFile() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// Gives its path.
  [[nodiscard]] std::string write() const {
    const std::string path = folder_ + "/sample.nc";
    const auto check = [&](int status) {
      if (status != NC_NOERR) throw std::runtime_error("cannot write " + path + ": " + nc_strerror(status));
    };
    const short packed[] = {500, 502, 504, 560, -1, 564}, fill = -1;
    const double scale = 0.5;
    int file = 0, variable = 0, dimensions[2] = {};
    check(nc_create(path.c_str(), NC_CLOBBER, &file));
    check(nc_def_dim(file, "level", 2, &dimensions[0]));
    check(nc_def_dim(file, "column", 3, &dimensions[1]));
    check(nc_def_var(file, "T", NC_SHORT, 2, dimensions, &variable));
    check(nc_put_att_text(file, variable, "units", 1, "K"));
    check(nc_put_att_double(file, variable, "scale_factor", NC_DOUBLE, 1, &scale));
    check(nc_put_att_short(file, variable, "_FillValue", NC_SHORT, 1, &fill));
    check(nc_enddef(file));
    check(nc_put_var_short(file, variable, packed));
    check(nc_close(file));
    return path;
  }

 private:
  std::string folder_;
};

bool read_sample() {
  using namespace fuse;
  const SampleFile sample;
  const std::string path = sample.write();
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
  flags.add_text("--time-dimension", "NAME", "the time axis, if the file does not say",
                 [&](const std::string& text) { options.time_dimension = text; });
  flags.add_text("--level-dimension", "NAME", "the vertical axis, if the file does not say",
                 [&](const std::string& text) { options.level_dimension = text; });
  flags.add_text("--column-dimensions", "NAME,...", "the horizontal axes, if the file does not say",
                 [&](const std::string& text) { add_column_dimensions(options, text); });
  flags.add_text("--select", "NAME=INDEX", "one index of a dimension; may be repeated",
                 [&](const std::string& text) { add_selection(options, text); });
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
