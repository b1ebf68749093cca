// A folder of its own for each test, and processes that are killed or run out of disk.
#pragma once

#include <dirent.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

namespace fuse::testing {

inline void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::runtime_error(std::string(call) + " failed");
}

class ScratchFolder {
 public:
  ScratchFolder() { require(mkdtemp(folder_.data()) != nullptr, "mkdtemp"); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    for (const std::string& name : names()) unlink((*this / name).c_str());
    rmdir(folder_.c_str());
  }

  std::string operator/(const std::string& name) const { return folder_ + "/" + name; }

  [[nodiscard]] std::set<std::string> names() const {
    std::set<std::string> found;
    DIR* listing = opendir(folder_.c_str());
    if (listing == nullptr) return found;
    while (const dirent* entry = readdir(listing)) {
      if (entry->d_name[0] != '.') found.insert(entry->d_name);
    }
    closedir(listing);
    return found;
  }

 private:
  std::string folder_ = ::testing::TempDir() + "fuse_XXXXXX";
};

inline std::string contents_of(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  require(file.good(), "reading");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

inline void set_contents(const std::string& path, const std::string& bytes) {
  // Emptying a file and filling it again makes some file systems wait for the disk.
  unlink(path.c_str());
  require(!(std::ofstream(path, std::ios::binary) << bytes << std::flush).fail(), "writing");
}

/// While it lives, no file can grow beyond `bytes`.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    require(getrlimit(RLIMIT_FSIZE, &before_) == 0, "getrlimit");
    const rlimit limit{bytes, before_.rlim_max};
    require(setrlimit(RLIMIT_FSIZE, &limit) == 0, "setrlimit");
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

/// Calls `step(0)`, `step(1)` and so on in a child process, and kills the child some time after the first
/// call has returned. OpenMP's threads do not survive a fork, so `step` must run no kernel and copy no large
/// field.
inline void kill_while_stepping(int microseconds, const std::function<void(int)>& step) {
  int ends[2] = {};
  require(pipe(ends) == 0, "pipe");
  const pid_t child = fork();
  require(child >= 0, "fork");
  char signal = 0;
  if (child == 0) {
    try {
      step(0);
      require(write(ends[1], &signal, 1) == 1, "write");
      for (int count = 1; count < 10'000; ++count) step(count);
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  close(ends[1]);
  const bool started = read(ends[0], &signal, 1) == 1;
  close(ends[0]);
  usleep(microseconds);
  int status = 0;
  require(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child, "kill");
  require(started && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the child");
}

}  // namespace fuse::testing
