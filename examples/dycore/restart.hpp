// The checks that a run makes before any work: which settings a restart uses, and that the run will destroy
// no file.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fuse/io/checkpoint.hpp>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <system_error>

#include "dycore/settings.hpp"
#include "support/command_line.hpp"

namespace atmosphere {

/// Whether a restart may give this flag a new value. The last day and the time stepping belong to the run
/// rather than to the experiment. The terrain may have moved to another file, and loading the state checks
/// that it is the same ground.
inline bool restart_may_change(const std::string& flag, const Settings& stored) {
  if (flag == "--terrain" || flag == "--terrain-variable") return !stored.terrain.empty();
  return flag == "--days" || flag == "--dt" || flag == "--stepper";
}

/// Takes each setting from the checkpoint, unless its flag was given.
inline void take_stored_settings(Settings& settings, const examples::CommandLine& flags) {
  Settings stored;
  // A checkpoint from before the model had --deep is that of a shallow atmosphere.
  const bool knows_deep = fuse::checkpoint_items(settings.restart).contains("--deep");
  fuse::load_checkpoint(settings.restart, setting_items(stored, knows_deep ? "" : "--deep"));
  for_each_stored_setting([&](const std::string& flag, auto member) {
    if (!flags.given(flag)) settings.*member = stored.*member;
    if (settings.*member == stored.*member) return;
    const std::string before = setting_text(stored.*member), now = setting_text(settings.*member);
    if (!restart_may_change(flag, stored)) {
      throw std::invalid_argument(flag + " would change the experiment in '" + settings.restart + "' from '" +
                                  before + "' to '" + now + "'; leave it out");
    }
    if (flag != "--days")
      std::printf("%s changes from '%s' to '%s'\n", flag.c_str(), before.c_str(), now.c_str());
  });
  if (!settings.terrain.empty() && !flags.given("--terrain") && !std::filesystem::exists(settings.terrain)) {
    throw std::invalid_argument("'" + settings.restart + "' needs the terrain '" + settings.terrain +
                                "', which is gone; give its new place with --terrain");
  }
}

/// Completes the settings of a restart, and refuses a checkpoint that holds more than the run would load.
inline void settle_restart(Settings& settings, const examples::CommandLine& flags) {
  std::set<std::string> items = fuse::checkpoint_items(settings.restart);
  if (items.contains("--case")) {
    take_stored_settings(settings, flags);
  } else {
    std::printf(
        "'%s' holds no settings, so the flags must be those of its run: this is --case %s with --dt %g\n",
        settings.restart.c_str(), settings.experiment.c_str(), settings.dt);
  }
  for_each_stored_setting([&](const char* flag, auto /*member*/) { items.erase(flag); });
  for (const char* name : {"time", "atmosphere", "first mass", "first energy", "first vapour"})
    items.erase(name);
  if (settings.experiment == "held-suarez-moist") items.erase("water");
  if (items.empty()) return;
  const std::string& name = *items.begin();
  throw std::invalid_argument("'" + settings.restart + "' holds '" + name + "', which this run would drop" +
                              (name == "water" ? "; give --case held-suarez-moist" : ""));
}

/// The number of the time step from which a restarted run continues.
inline std::int64_t step_at(double seconds, const Settings& settings) {
  const std::int64_t step = std::llround(seconds / settings.dt);
  const std::string place = "'" + settings.restart + "' is at day " + std::to_string(seconds / day);
  if (std::abs(static_cast<double>(step) * settings.dt - seconds) > 1e-6 * settings.dt)
    throw std::invalid_argument(place + ", which is no whole number of steps of --dt");
  if (step >= settings.steps_for(settings.days))
    throw std::invalid_argument(place + ", so --days must be more than that");
  return step;
}

inline bool same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  return !a.empty() && !b.empty() &&
         fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
}

/// Refuses an output path that the run cannot use. The library checks the output too, but only after the
/// terrain has been read and the state has been made.
inline void check_output_path(const std::string& flag, const std::string& file, bool may_exist,
                              const std::string& remedy) {
  if (file.empty()) return;
  const std::filesystem::path path = std::filesystem::absolute(file);
  const bool exists = std::filesystem::exists(path);
  if (exists && !may_exist)
    throw std::invalid_argument(flag + " '" + file + "' already exists; give " + remedy);
  if (access((exists ? path : path.parent_path()).c_str(), W_OK) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + flag + " '" + file + "'");
}

/// Refuses files that the run cannot write or must not replace. While the returned reservation lives, no
/// other run can claim the same checkpoint.
inline std::optional<fuse::CheckpointReservation> claim_files(const Settings& settings) {
  if (same_file(settings.output, settings.terrain) || same_file(settings.output, settings.restart) ||
      same_file(settings.output, settings.checkpoint) || same_file(settings.checkpoint, settings.terrain))
    throw std::invalid_argument("--terrain, --output and a checkpoint must be different files");
  for (const std::string& other : {settings.output, settings.checkpoint, settings.restart}) {
    if (same_file(settings.sensitivity, other))
      throw std::invalid_argument("--sensitivity needs a file of its own");
  }
  check_output_path("--output", settings.output, settings.overwrite || !settings.restart.empty(),
                    "--restart to continue it, or --overwrite to replace it");
  check_output_path("--sensitivity", settings.sensitivity, settings.overwrite, "--overwrite to replace it");
  if (settings.checkpoint.empty()) return std::nullopt;
  fuse::CheckpointReservation reservation(settings.checkpoint);
  if (std::filesystem::exists(settings.checkpoint) && !settings.overwrite &&
      !same_file(settings.checkpoint, settings.restart)) {
    throw std::invalid_argument(
        "--checkpoint '" + settings.checkpoint +
        "' already exists; give it to --restart to continue it, or --overwrite to replace it");
  }
  return reservation;
}

}  // namespace atmosphere
