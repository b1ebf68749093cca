// The right to write an output file, which only one run has at a time.
#pragma once

#include <optional>
#include <string>

#include <fuse/io/output/options.hpp>
#include <fuse/io/system_file.hpp>

namespace fuse::detail {

/// Decides whether a file that is already at the path is continued, replaced or refused. It holds the locks
/// on that file and on the new one.
class OutputClaim {
 public:
  OutputClaim(const std::string& path, const OutputOptions& options) : path_(writable_path(path)) {
    if (file_exists(path_)) {
      if (!existing_.emplace(path_, O_RDWR).lock()) refuse_second_writer(path);
      if (options.append) return;
      if (!options.overwrite)
        refuse({"'", path, "' already exists; set .append to continue it, or .overwrite to replace it"});
    }
    fresh_.emplace(path_);
    // Another run may have created the file just now.
    if (!existing_ && file_exists(path_)) refuse_second_writer(path);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool continues() const { return !fresh_; }
  [[nodiscard]] bool overwrites() const { return fresh_ && existing_; }

  /// The file that takes the records.
  [[nodiscard]] const SystemFile& file() const { return fresh_ ? fresh_->file() : *existing_; }
  /// The present name of that file. A new file has a temporary name until `publish`.
  [[nodiscard]] const std::string& present_path() const { return is_hidden() ? file().path() : path_; }

  /// Gives a new file its final name, and so replaces the old file if there is one.
  void publish() {
    if (!is_hidden()) return;
    if (existing_ && !existing_->is_at(path_) && file_exists(path_)) refuse_second_writer(path_);
    fresh_->commit();
    existing_.reset();
  }

 private:
  [[nodiscard]] bool is_hidden() const { return fresh_ && !fresh_->committed(); }

  std::string path_;
  std::optional<SystemFile> existing_;
  std::optional<ReplacementFile> fresh_;
};

}  // namespace fuse::detail
