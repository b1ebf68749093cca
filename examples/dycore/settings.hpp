// The model's settings, which its flags give, and how they are kept in the model's files.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <fuse/io/checkpoint.hpp>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace atmosphere {

inline constexpr double day = 86'400;

struct Settings {
  int elements = 6;
  int levels = 10;
  double dt = 600;
  double days = 10;
  bool single = false;
  bool deep = false;
  std::string stepper = "ars343";
  std::string experiment = "wave";
  std::string terrain;
  std::string terrain_variable;
  // The settings from here on are not stored in any file.
  bool explain = false;
  bool overwrite = false;
  std::string output;
  std::string checkpoint;
  std::string restart;
  std::string sensitivity;

  [[nodiscard]] std::int64_t steps_for(double length_in_days) const {
    return std::llround(length_in_days * day / dt);
  }
};

/// Calls `visit(flag, member)` for each setting that a checkpoint holds, under the name of its flag.
template <class Visit>
void for_each_stored_setting(const Visit& visit) {
  visit("--case", &Settings::experiment);
  visit("--elements", &Settings::elements);
  visit("--levels", &Settings::levels);
  visit("--float", &Settings::single);
  visit("--deep", &Settings::deep);
  visit("--terrain", &Settings::terrain);
  visit("--terrain-variable", &Settings::terrain_variable);
  visit("--dt", &Settings::dt);
  visit("--stepper", &Settings::stepper);
  visit("--days", &Settings::days);
}

/// The stored settings as checkpoint items. The items refer to the members of `settings`, so they can also be
/// loaded unless `settings` is const. `without` names a flag to leave out.
template <class S>
  requires std::same_as<const S, const Settings>
std::vector<fuse::CheckpointItem> setting_items(S& settings, const std::string& without = {}) {
  std::vector<fuse::CheckpointItem> items;
  for_each_stored_setting([&](const char* flag, auto member) {
    if (flag != without) items.emplace_back(flag, &(settings.*member));
  });
  return items;
}

inline std::string setting_text(const std::string& words) { return words; }
inline std::string setting_text(bool on) { return on ? "true" : "false"; }
inline std::string setting_text(int number) { return std::to_string(number); }
/// Writes the number with the fewest digits that tell it from every other double.
inline std::string setting_text(double number) {
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, number).ptr};
}

/// The output's global attributes. They leave out the last day and the terrain's folder, which a restart may
/// change.
inline std::map<std::string, std::string> setting_attributes(Settings settings) {
  settings.terrain = std::filesystem::path(settings.terrain).filename().string();
  std::map<std::string, std::string> attributes;
  for_each_stored_setting([&](const std::string& flag, auto member) {
    std::string name = flag.substr(2);
    std::ranges::replace(name, '-', '_');
    if (name != "days") attributes[name] = setting_text(settings.*member);
  });
  return attributes;
}

inline void check_settings(const Settings& settings) {
  if (settings.dt < 1e-3 || settings.dt > day)
    throw std::invalid_argument("--dt must be from 0.001 to 86400 seconds");
  if (settings.days <= 0 || settings.days > 1e7 || settings.steps_for(settings.days) < 1)
    throw std::invalid_argument("--days must be at least one step, and at most 1e7");
  if (!settings.terrain_variable.empty() && settings.terrain.empty())
    throw std::invalid_argument("--terrain-variable needs --terrain");
  if (!settings.sensitivity.empty() &&
      (settings.single || settings.deep || !settings.terrain.empty() || settings.experiment != "wave"))
    throw std::invalid_argument("--sensitivity takes the dry wave, without --float, --deep or --terrain");
#ifdef DYCORE_SHORT_BUILD
  if (!settings.sensitivity.empty())
    throw std::invalid_argument(
        "a short build leaves out --sensitivity; configure with FUSE_SHORT_BUILD=OFF");
  if (settings.single && (settings.deep || !settings.terrain.empty()))
    throw std::invalid_argument(
        "a short build leaves out --deep and --terrain with --float; configure with FUSE_SHORT_BUILD=OFF");
#endif
#ifndef FUSE_WITH_NETCDF
  if (!settings.terrain.empty() || !settings.output.empty() || !settings.sensitivity.empty())
    throw std::invalid_argument(
        "--terrain, --output and --sensitivity need netCDF-C, which this program was built without");
#endif
}

}  // namespace atmosphere
