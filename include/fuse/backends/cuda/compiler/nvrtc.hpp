// NVRTC, loaded at run time. Its few functions are declared here, so that fuse builds without a CUDA Toolkit.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/text.hpp>

namespace fuse::detail::compiler {

/// What NVRTC is given.
struct NvrtcInput {
  std::string file_name;
  const char* source = nullptr;
  std::vector<const char*> header_names;
  std::vector<const char*> header_texts;
  std::vector<std::string> options;
};

struct NvrtcOutput {
  /// It is empty if the source did not compile.
  std::string cubin;
  std::string log;
};

class Nvrtc {
 public:
  /// Throws if NVRTC cannot be loaded. The library stays loaded until the process ends.
  explicit Nvrtc(const std::string& toolkit) : library_(open_library(toolkit)) {
    int major = 0, minor = 0;
    call("nvrtcVersion", &major, &minor);
    version_ = 100 * major + minor;
    if (major < 12) refuse({"NVRTC ", major, ".", minor, " is too old"});
    Dl_info place = {};
    if (::dladdr(find("nvrtcVersion"), &place) == 0) refuse({"cannot find the file of NVRTC"});
    const std::filesystem::path file = place.dli_fname;
    // NVRTC reports no patch level, so the size of its file tells patches apart.
    std::error_code no_size;
    identity_ =
        text({"NVRTC ", major, ".", minor, " of ", std::filesystem::file_size(file, no_size), " bytes"});
    // NVRTC opens this part of itself by name, which fails outside the loader's path unless it is loaded
    // already. If it is not beside NVRTC either, the first compilation says so.
    const auto built_ins = file.parent_path() / text({"libnvrtc-builtins.so.", major, ".", minor});
    ::dlopen(built_ins.c_str(), RTLD_LAZY | RTLD_LOCAL);
  }

  /// Tells this release of NVRTC from all others.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  [[nodiscard]] std::vector<std::string> options_for(int architecture, bool assembler_fuses = false) const {
    std::vector<std::string> options = {
        // A real architecture gives a cubin, which a driver older than the toolkit can still load.
        text({"--gpu-architecture=sm_", architecture}), "--std=c++20", "--device-as-default-execution-space",
        "--no-source-include", "--ptxas-options=--verbose",
        // These are nvcc's defaults.
        "--fmad=true", "--ftz=false", "--prec-div=true", "--prec-sqrt=true",
        // NVRTC would change the limit for the whole process. It runs on threads with large stacks instead.
        "--modify-stack-limit=false"};
    if (!assembler_fuses) options.emplace_back("--ptxas-options=--fmad=false");
    // Later releases would keep a second copy in the driver's cache.
    if (version_ >= 1209) options.emplace_back("--no-cache");
    return options;
  }

  /// Throws for any failure but an error in the source or the options.
  [[nodiscard]] NvrtcOutput compile(const NvrtcInput& input) const {
    void* program = nullptr;
    call("nvrtcCreateProgram", &program, input.source, input.file_name.c_str(),
         static_cast<int>(input.header_names.size()), input.header_texts.data(), input.header_names.data());
    // This can fail only for a program that was never created.
    const std::unique_ptr<void*, int (*)(void**)> owner(&program, function<void**>("nvrtcDestroyProgram"));
    std::vector<const char*> options;
    options.reserve(input.options.size());
    for (const std::string& option : input.options) options.push_back(option.c_str());
    const int status = function<void*, int, const char* const*>("nvrtcCompileProgram")(
        program, static_cast<int>(options.size()), options.data());
    NvrtcOutput output;
    output.log = fetch(program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog");
    std::erase(output.log, '\0');
    if (output.log.empty()) check(status, "nvrtcCompileProgram");
    if (status == 0) output.cubin = fetch(program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN");
    return output;
  }

 private:
  static void* open_library(const std::string& toolkit) {
    std::vector<std::string> files;
    if (const char* chosen = std::getenv("FUSE_NVRTC"); chosen != nullptr && *chosen != '\0') {
      files = {chosen};
    } else {
      // The build's own toolkit comes first, since the driver is known to suit it.
      for (const std::string& folder : {toolkit + "/lib64/", toolkit + "/lib/", std::string()})
        for (const int major : {13, 12})
          if (!toolkit.empty() || folder.empty()) files.push_back(text({folder, "libnvrtc.so.", major}));
    }
    for (const std::string& file : files)
      if (void* library = ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
    refuse({"cannot load NVRTC (", ::dlerror(), ")"});
  }

  [[nodiscard]] void* find(const char* name) const {
    void* address = ::dlsym(library_, name);
    if (address == nullptr) refuse({"NVRTC lacks the function ", name});
    return address;
  }

  template <class... Arguments>
  [[nodiscard]] auto function(const char* name) const -> int (*)(Arguments...) {
    return reinterpret_cast<int (*)(Arguments...)>(find(name));
  }

  void check(int status, const char* name) const {
    if (status == 0) return;
    refuse({name, " failed: ", reinterpret_cast<const char* (*)(int)>(find("nvrtcGetErrorString"))(status)});
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    check(function<Arguments...>(name)(arguments...), name);
  }

  [[nodiscard]] std::string fetch(void* program, const char* get_size, const char* get_bytes) const {
    std::size_t size = 0;
    call(get_size, program, &size);
    std::string bytes(size, '\0');
    call(get_bytes, program, bytes.data());
    return bytes;
  }

  void* library_;
  int version_ = 0;
  std::string identity_;
};

}  // namespace fuse::detail::compiler
