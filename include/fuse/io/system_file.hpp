// Files of the operating system, with every call checked, and a way to replace one in a single step.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include <fuse/core/error.hpp>

namespace fuse::detail {

/// Throws if a system call failed. The message is "cannot <action> '<path>'", and the cause from errno.
inline void check_system_call(bool succeeded, const char* action, const std::string& path) {
  if (!succeeded) refuse({"cannot ", action, " '", path, "': ", std::strerror(errno)});
}

inline bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

[[noreturn]] inline void refuse_second_writer(const std::string& path) {
  refuse({"cannot write '", path, "': another run is writing it"});
}

/// An open file. Its reads and writes transfer all their bytes or throw.
class SystemFile {
 public:
  SystemFile(const std::string& path, int flags)
      : path_(path), descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    // A program whose standard streams are closed may be given one of their descriptors. Whatever it prints
    // would then land in this file, so the file moves to a higher descriptor.
    if (descriptor_ >= 0 && descriptor_ <= STDERR_FILENO)
      ::close(std::exchange(descriptor_, ::fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
    check(descriptor_ >= 0, (flags & O_CREAT) != 0 ? "create" : "open");
  }
  SystemFile(const SystemFile&) = delete;
  SystemFile& operator=(const SystemFile&) = delete;
  // The result is not checked, since `flush` reports any failure to write that closing could report.
  ~SystemFile() { ::close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  void check(bool succeeded, const char* action) const { check_system_call(succeeded, action, path_); }

  [[nodiscard]] struct stat status() const {
    struct stat found = {};
    check(::fstat(descriptor_, &found) == 0, "examine");
    return found;
  }
  [[nodiscard]] std::uint64_t size() const { return status().st_size; }

  /// Whether `path` leads to this very file.
  [[nodiscard]] bool is_at(const std::string& path) const {
    const struct stat own = status();
    struct stat named = {};
    return ::stat(path.c_str(), &named) == 0 && named.st_ino == own.st_ino && named.st_dev == own.st_dev;
  }

  /// Keeps other writers away until the file is closed or the process ends. Returns false if another writer
  /// was there first.
  [[nodiscard]] bool lock() const {
    // Some parallel file systems have no locks, so the only failure that counts is that another writer holds
    // the lock.
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    // Another writer may have renamed the file between the opening and the lock.
    return is_at(path_);
  }

  void read(std::uint64_t offset, void* data, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t count = ::pread(descriptor_, static_cast<char*>(data) + done, bytes - done,
                                    static_cast<off_t>(offset + done));
      if (count < 0 && errno == EINTR) continue;
      check(count >= 0, "read");
      if (count == 0) refuse({"cannot read '", path_, "': it ends too soon"});
      done += count;
    }
  }

  void write(std::uint64_t offset, const void* data, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t count = ::pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done,
                                     static_cast<off_t>(offset + done));
      if (count < 0 && errno == EINTR) continue;
      check(count > 0, "write");
      done += count;
    }
  }

  void resize(std::uint64_t bytes) const {
    check(::ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0, "resize");
  }

  /// Waits until the file is on the disk. Some file systems cannot do so for a folder, and answer EINVAL.
  void flush() const { check(::fsync(descriptor_) == 0 || errno == EINVAL, "finish writing"); }

 private:
  std::string path_;
  int descriptor_;
};

/// Checks that a file may be written, and gives its absolute path with all links followed. The file need not
/// exist, but its folder must.
inline std::string writable_path(const std::string& path) {
  if (path.empty()) refuse({"the name of the file is empty"});
  const auto resolved = [&](const std::string& existing) {
    char* found = ::realpath(existing.c_str(), nullptr);
    check_system_call(found != nullptr, "write", path);
    const std::unique_ptr<char, void (*)(void*)> owner(found, std::free);
    return std::string(found);
  };
  struct stat status = {};
  if (::stat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) refuse({"cannot write '", path, "': it is not an ordinary file"});
    check_system_call(::access(path.c_str(), W_OK) == 0, "write", path);
    return resolved(path);
  }
  check_system_call(errno == ENOENT, "write", path);
  const std::size_t name = path.rfind('/') + 1;
  // A link may lead to a file that is yet to be made. A loop of links has already been refused above.
  std::string target(PATH_MAX, '\0');
  if (const ssize_t length = ::readlink(path.c_str(), target.data(), target.size()); length > 0) {
    target.resize(length);
    return writable_path(target[0] == '/' ? target : path.substr(0, name) + target);
  }
  const std::string folder = resolved(name == 0 ? "." : path.substr(0, name));
  return text({folder, folder == "/" ? "" : "/", path.substr(name)});
}

/// A new file that takes the place of `path` on `commit`, and leaves `path` alone until then. Its temporary
/// name is always the same, so killed runs leave at most one such file behind. The file stays locked after
/// the commit.
class ReplacementFile {
 public:
  explicit ReplacementFile(const std::string& path, const char* suffix = ".partial")
      : target_(writable_path(path)), file_(target_ + suffix, O_RDWR | O_CREAT | O_NOFOLLOW) {
    if (!file_.lock()) refuse_second_writer(path);
    file_.resize(0);
  }
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;
  // A failure to remove the file is ignored, since it must not hide an error that is already being thrown.
  ~ReplacementFile() {
    if (!committed_) ::unlink(file_.path().c_str());
  }

  [[nodiscard]] const SystemFile& file() const { return file_; }
  [[nodiscard]] bool committed() const { return committed_; }

  void commit() {
    struct stat old = {};
    if (::stat(target_.c_str(), &old) == 0 && old.st_mode != file_.status().st_mode)
      file_.check(::fchmod(file_.descriptor(), old.st_mode & 0777) == 0, "set the permissions of");
    file_.flush();
    check_system_call(std::rename(file_.path().c_str(), target_.c_str()) == 0, "replace", target_);
    committed_ = true;
    SystemFile(target_.substr(0, target_.rfind('/') + 1), O_RDONLY | O_DIRECTORY).flush();
  }

 private:
  std::string target_;
  SystemFile file_;
  bool committed_ = false;
};

}  // namespace fuse::detail
