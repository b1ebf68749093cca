// fuse's own embedded headers, and the names that they declare.
#pragma once

#include <map>
#include <set>
#include <string>

#include <fuse/backends/cuda/compiler/declarations.hpp>
#include <fuse/backends/cuda/compiler/embedded.hpp>
#include <fuse/backends/cuda/compiler/macro_table.hpp>

namespace fuse::detail::compiler {

/// Is null if the build embedded nothing.
inline const LibraryHeaders* embedded_library() {
  // The compiler must not assume that the address of a weak symbol is not null.
  const LibraryHeaders* const* const volatile address = &library_headers;
  return address == nullptr ? nullptr : *address;
}

class Library {
 public:
  /// It is never destroyed, since the destructor of a global may run kernels.
  static const Library& instance() {
    static const auto& library = *new Library;
    return library;
  }

  /// The texts of fuse's headers and of the stand-ins, by name. Each name and text is followed by a null.
  std::map<std::string_view, std::string_view> texts;
  /// An `#include` line for each header of the kernel code, but for the .cuh files and those of gradients.
  std::string kernel_includes;
  /// Only a kernel that names one of these types includes the headers of gradients.
  std::string gradient_includes;
  decltype(Declarations::types) gradient_types;
  Declarations declared;
  /// The declared names without their namespaces.
  std::set<std::string_view> words;
  MacroTable macros;

 private:
  Library() {
    if (const LibraryHeaders* embedded = embedded_library()) {
      for (const NamedText* header = embedded->headers; header->name != nullptr; ++header)
        texts[header->name] = header->text;
    }
    for (const auto& [name, contents] : texts) {
      if (name.ends_with(".hpp") && (name.starts_with("fuse/kernel/") || name.starts_with("fuse/values/")))
        (is_of_gradients(name) ? gradient_includes : kernel_includes)
            .append("#include <")
            .append(name)
            .append(">\n");
      read(name);
    }
    for (const std::string& name : declared.names) words.insert(unqualified(name));
    public_header_ = "#include <fuse/version.hpp>\n" + kernel_includes;
    texts["fuse/fuse.hpp"] = public_header_;
  }

  static bool is_of_gradients(std::string_view name) { return name.starts_with("fuse/kernel/gradient/"); }

  void read(std::string_view name) {
    // A .cuh file is not among the `kernel_includes`, so its types are not at hand in every source.
    if (!texts.contains(name) || name.ends_with(".cuh") || !visited_.insert(name).second) return;
    const auto include = [&](const Passage& line) { read(included_name(line)); };
    Declarations found =
        DeclarationReader::run(macros.preprocess(split_into_passages(texts.at(name)), include));
    if (is_of_gradients(name)) gradient_types.insert(found.types.begin(), found.types.end());
    declared.types.merge(found.types);
    declared.names.merge(found.names);
  }

  /// Under NVRTC, this is the text of every public header.
  std::string public_header_;
  std::set<std::string_view> visited_;
};

}  // namespace fuse::detail::compiler
