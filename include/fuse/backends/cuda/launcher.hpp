// The few calls into CUDA that running a plan needs.
//
// The code that plans and sizes a launch is compiled once, by the host's compiler and without CUDA. It makes
// these calls through a `GpuLauncher`, which nvcc compiles in the user's own file, beside the kernels.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include <fuse/backends/cuda/interpreter/plan_format.hpp>
#include <fuse/core/ranks.hpp>
#include <fuse/device/runtime.hpp>

namespace fuse::detail {

/// What a GPU offers one kernel.
struct KernelLimits {
  int shared_per_block;
  int shared_per_processor;
  /// This is as many as the kernel's registers allow.
  int threads_per_processor;
  int processors;
  int registers;
  /// Whether the kernel was compiled to wait by itself for the one before it, and so may start before that
  /// ends.
  bool starts_early;
  /// All the memory of the GPU.
  std::size_t memory_bytes;
};

/// All that CUDA is given for one launch.
struct KernelCall {
  const void* function = nullptr;
  unsigned blocks = 0;
  /// A block has `lanes` threads for each of its `columns`.
  unsigned lanes = 0;
  unsigned columns = 0;
  std::size_t shared_bytes = 0;
  bool starts_early = false;
  KernelArgument argument;
};

/// A kernel that was compiled while the program runs.
struct KernelImage {
  const std::string& name;
  const std::string& source;
  const std::string& cubin;
};

/// A CUDA graph of a few launches. Launching it costs the host less than launching a single kernel does.
class LaunchGraph {
 public:
  LaunchGraph() = default;
  LaunchGraph(const LaunchGraph&) = delete;
  LaunchGraph& operator=(const LaunchGraph&) = delete;
  virtual ~LaunchGraph() = default;
  virtual void launch(const Runtime& gpu) const = 0;
};

/// Moves the values of a border while the GPU works on the other nodes.
class BorderCopies {
 public:
  BorderCopies() = default;
  BorderCopies(const BorderCopies&) = delete;
  BorderCopies& operator=(const BorderCopies&) = delete;
  virtual ~BorderCopies() = default;
  /// Queues the `ColumnMove`s that the buffer holds.
  virtual void move(const Buffer& moves) const = 0;
  /// Copies beside the device's queue, once the queue has done what it holds so far.
  virtual void copy_after_queue(void* to, const void* from, std::size_t bytes) const = 0;
  /// Copies beside the queue, before the queue does what it is given next.
  virtual void copy_before_queue(void* to, const void* from, std::size_t bytes) const = 0;
  /// Waits for those copies, and then exchanges the messages with the GPU current, as a CUDA-aware MPI
  /// expects.
  virtual void exchange(Exchange& messages, const std::byte* out, std::byte* in) const = 0;
};

/// Each `gpu` is the runtime of a GPU. The one object of this type is never destroyed.
class GpuLauncher {
 public:
  [[nodiscard]] virtual int ordinal_of(const Runtime& gpu) const = 0;
  /// The compute capability, such as 90 for 9.0.
  [[nodiscard]] virtual int architecture_of(const Runtime& gpu) const = 0;
  /// This is empty if `load` can be used.
  [[nodiscard]] virtual std::string why_no_loader() const = 0;
  /// The kernel stays loaded until the process ends, and serves all GPUs of this architecture.
  [[nodiscard]] virtual const void* load(const Runtime& gpu, const KernelImage& image) const = 0;
  /// It also lets the kernel have all the shared memory that the limits name.
  [[nodiscard]] virtual KernelLimits limits_of(const Runtime& gpu, const void* kernel) const = 0;
  virtual void launch(const Runtime& gpu, const KernelCall& call) const = 0;
  [[nodiscard]] virtual std::unique_ptr<LaunchGraph> make_graph(
      const Runtime& gpu, std::span<const KernelCall* const> calls) const = 0;
  /// This is null for CUDA, whose copies only those files compile that may have a border.
  [[nodiscard]] virtual std::unique_ptr<BorderCopies> own_border_copies() const { return nullptr; }
  virtual void begin_profile_range(const char* name) const = 0;
  virtual void end_profile_range() const = 0;

 protected:
  ~GpuLauncher() = default;
};

/// Marks a call in the timeline of a profiler.
class ProfileRange {
 public:
  ProfileRange(const GpuLauncher& launcher, const std::string& name) : launcher_(launcher) {
    launcher.begin_profile_range(name.c_str());
  }
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange() { launcher_.end_profile_range(); }

 private:
  const GpuLauncher& launcher_;
};

}  // namespace fuse::detail
