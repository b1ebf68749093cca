// The definitions of compile.hpp.
#pragma once

#include <optional>

#include <fuse/backends/cuda/compiler/assembler_fault.hpp>
#include <fuse/backends/cuda/compiler/compile.hpp>
#include <fuse/backends/cuda/compiler/needed_headers.hpp>
#include <fuse/backends/cuda/compiler/service.hpp>
#include <fuse/backends/cuda/compiler/spelled_names.hpp>

namespace fuse::detail {
namespace compiler {

/// NVRTC, or the reason for its absence.
struct LoadedCompiler {
  std::optional<Nvrtc> nvrtc;
  std::string absence;

  LoadedCompiler() {
    if (embedded_library() == nullptr) {
      absence =
          "this program lacks the text of fuse's kernel headers; link CMake's target fuse::fuse, or compile "
          "and link the file that `cmake -DOUTPUT=embedded.cpp -P cmake/fuse_embed.cmake` writes";
      return;
    }
    try {
      nvrtc.emplace(embedded_library()->toolkit);
    } catch (const Error& error) {
      absence = text({cause_of(error), "; put libnvrtc.so.12 or libnvrtc.so.13 from the CUDA Toolkit on ",
                      "LD_LIBRARY_PATH, or set FUSE_NVRTC to its path"});
    }
  }
};

// This and the service are never destroyed, since the destructor of a global may run kernels.
inline const LoadedCompiler& loaded_compiler() {
  static const auto& loaded = *new LoadedCompiler;
  return loaded;
}

}  // namespace compiler

FUSE_DETAIL_ONCE std::string why_no_compiler() try { return compiler::loaded_compiler().absence; }
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::vector<CompiledKernel> compile_kernels(const std::vector<KernelSource>& sources,
                                                             int architecture) try {
  using namespace compiler;
  if (sources.empty()) return {};
  if (!loaded_compiler().nvrtc) return {sources.size(), failed(loaded_compiler().absence)};
  const Nvrtc& nvrtc = *loaded_compiler().nvrtc;
  static auto& service =
      *new Service([&nvrtc](const NvrtcInput& input) { return compile_soundly(nvrtc, input); });
  const auto catalogue = Catalogue::current();
  std::vector<Request> requests;
  requests.reserve(sources.size());
  for (const KernelSource& source : sources) {
    requests.push_back(make_request(source, *catalogue,
                                    nvrtc.options_for(architecture, source.assembler_fuses), nvrtc.identity(),
                                    embedded_library()->digest));
  }
  return service.answer(requests, DiskCache(cache_folder(), cache_limit()));
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::string unknown_type(std::string_view spelled_type, std::string_view mangled_type) try {
  using namespace compiler;
  const auto catalogue = Catalogue::current();
  std::set<const Catalogue::Origin*> trusted;
  bool has_global_name = false;
  for (std::size_t place = 0; place < spelled_type.size();) {
    const SpelledName name = next_name(spelled_type, place);
    if (name.is_hidden) return std::string(whole_argument(spelled_type, name.text));
    if (name.text.empty() || name.is_member || is_built_in(name.text)) continue;
    const Catalogue::Origin* origin = catalogue->origin_of(name.text);
    if (origin == nullptr || !origin->is_type) return std::string(name.text);
    if (trusted.insert(origin).second &&
        !doubt_about(*catalogue, with_companions(*catalogue, origin->user_headers)).empty())
      return std::string(name.text);
    if (catalogue->origin_of(name.text.substr(0, name.text.find("::"))) != nullptr) has_global_name = true;
  }
  // Only a name outside all namespaces can be a local one that clang has spelled without its function.
  return has_global_name && names_a_function(mangled_type, spelled_type) ? "(local class)" : "";
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::string why_unknown(std::string_view name) try {
  using namespace compiler;
  if (name.find_first_of("({<") != name.npos) {
    return "it is a lambda, a local class or in an anonymous namespace; make it a named struct in a header, "
           "and list that with fuse_kernel_headers";
  }
  const auto catalogue = Catalogue::current();
  const Catalogue::Origin* origin = catalogue->origin_of(name);
  if (origin == nullptr || !origin->is_type)
    return "no embedded header defines it; list its header with fuse_kernel_headers";
  return doubt_about(*catalogue, with_companions(*catalogue, origin->user_headers));
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::string includes_for(std::string_view text) try {
  using namespace compiler;
  const auto catalogue = Catalogue::current();
  HeaderNames named;
  const Library& library = Library::instance();
  bool gradients = false;
  for (std::size_t place = 0; place < text.size();) {
    const std::string_view name = next_name(text, place).text;
    const Catalogue::Origin* origin = catalogue->origin_of(name);
    gradients = gradients || library.gradient_types.contains(std::string(name));
    if (origin != nullptr) named.insert(origin->user_headers.begin(), origin->user_headers.end());
  }
  std::string lines = library.kernel_includes + (gradients ? library.gradient_includes : "");
  for (const std::string& name : outermost(*catalogue, with_companions(*catalogue, named)))
    lines.append("#include \"").append(name).append("\"\n");
  return lines;
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
