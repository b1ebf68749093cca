// The definitions of emulated_gpu.hpp.
#include "emulation/emulated_gpu.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <fuse/backends/cpu/border.hpp>
#include <fuse/backends/cuda/launcher.hpp>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "emulation/fibres.hpp"

namespace fuse::testing {
namespace {

using detail::KernelCall;
using detail::Purpose;
using detail::Runtime;

/// Compiles kernels with the host's compiler, in a folder that lasts as long as the process.
class HostCompiler {
 public:
  HostCompiler() {
    std::string folder = std::filesystem::temp_directory_path() / "fuse_emulation_XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
    folder_ = folder;
  }
  HostCompiler(const HostCompiler&) = delete;
  HostCompiler& operator=(const HostCompiler&) = delete;
  ~HostCompiler() { std::filesystem::remove_all(folder_); }

  const void* load(const detail::KernelImage& image) {
    const std::string name = "kernel" + std::to_string(++count_);
    std::ofstream(folder_ / (name + ".cpp"))
        << image.source
        << "extern \"C\" [[gnu::visibility(\"default\")]] void entry(const fuse::testing::EmulatedThread& "
           "thread, "
        << "const void* argument) { run_emulated(&fuse::detail::" << image.name << ", thread, argument); }\n";
    const std::string command = "cd '" + folder_.string() + "' && " FUSE_EMULATION_COMPILER " -shared " +
                                name + ".cpp -o " + name + ".so";
    // NOLINTNEXTLINE(bugprone-command-processor): the build gives the compiler as a command line
    if (std::system(command.c_str()) != 0) throw std::runtime_error("this failed: " + command);
    void* library = dlopen((folder_ / (name + ".so")).c_str(), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return dlsym(library, "entry");
  }

 private:
  std::filesystem::path folder_;
  int count_ = 0;
};

class EmulatedGraph final : public detail::LaunchGraph {
 public:
  explicit EmulatedGraph(std::span<const KernelCall* const> calls) {
    for (const KernelCall* call : calls) calls_.push_back(*call);
  }
  void launch(const Runtime& /*gpu*/) const override {
    for (const KernelCall& call : calls_) run_in_fibres(call);
  }

 private:
  std::vector<KernelCall> calls_;
};

/// The emulated GPU's memory is the host's, and it does all its work at once.
class EmulatedCopies final : public detail::BorderCopies {
 public:
  void move(const detail::Buffer& moves) const override {
    const auto* first = reinterpret_cast<const detail::ColumnMove*>(moves.data());
    const std::span all(first, moves.bytes() / sizeof(detail::ColumnMove));
    detail::move_on_cpu({all.begin(), all.end()});
  }
  void copy_after_queue(void* to, const void* from, std::size_t bytes) const override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }
  void copy_before_queue(void* to, const void* from, std::size_t bytes) const override {
    copy_after_queue(to, from, bytes);
  }
  void exchange(detail::Exchange& messages, const std::byte* out, std::byte* in) const override {
    messages.start(out, in);
    messages.finish();
  }
};

class EmulatedLauncher final : public detail::GpuLauncher {
 public:
  [[nodiscard]] int ordinal_of(const Runtime& gpu) const override { return gpu.tile_bytes(); }
  [[nodiscard]] int architecture_of(const Runtime& /*gpu*/) const override { return 90; }
  [[nodiscard]] std::string why_no_loader() const override { return {}; }

  [[nodiscard]] const void* load(const Runtime& /*gpu*/, const detail::KernelImage& image) const override {
    static HostCompiler compiler;
    return compiler.load(image);
  }

  /// With so few threads at a time, even a small grid makes blocks take several tiles.
  [[nodiscard]] detail::KernelLimits limits_of(const Runtime& gpu, const void* /*kernel*/) const override {
    return {gpu.tile_bytes(), gpu.tile_bytes(), detail::max_group_threads, 1, 0, false, 0};
  }

  void launch(const Runtime& gpu, const KernelCall& call) const override {
    if (call.function == nullptr) throw std::logic_error("an emulated GPU cannot interpret");
    if (std::cmp_greater(call.shared_bytes, gpu.tile_bytes()))
      throw std::logic_error("a kernel takes too much shared memory");
    run_in_fibres(call);
  }

  [[nodiscard]] std::unique_ptr<detail::LaunchGraph> make_graph(
      const Runtime& /*gpu*/, std::span<const KernelCall* const> calls) const override {
    return std::make_unique<EmulatedGraph>(calls);
  }
  [[nodiscard]] std::unique_ptr<detail::BorderCopies> own_border_copies() const override {
    return std::make_unique<EmulatedCopies>();
  }
  void begin_profile_range(const char* /*name*/) const override {}
  void end_profile_range() const override {}
};

class EmulatedRuntime final : public Runtime {
 public:
  explicit EmulatedRuntime(int shared_bytes) : shared_bytes_(shared_bytes) {}

  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] std::string name() const override { return "an emulated GPU"; }
  void* allocate(std::size_t bytes, Purpose purpose) override { return host_.allocate(bytes, purpose); }
  void release(void* memory, Purpose purpose) noexcept override { host_.release(memory, purpose); }
  void upload(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { host_.copy(to, from, bytes); }
  void copy_strided(const detail::StridedCopy& copy) override { host_.copy_strided(copy); }
  void wait() override {}
  [[nodiscard]] int tile_bytes() const override { return shared_bytes_; }
  [[nodiscard]] const detail::GpuLauncher* own_launcher() const override {
    static constexpr EmulatedLauncher launcher;
    return &launcher;
  }
  double seconds(void (*work)(const void*), const void* argument) override {
    return host_.seconds(work, argument);
  }

 private:
  detail::CpuRuntime host_;
  int shared_bytes_;
};

}  // namespace

Device emulated_gpu(int shared_bytes) {
  return detail::Access::make<Device>(std::make_shared<EmulatedRuntime>(shared_bytes));
}

}  // namespace fuse::testing
