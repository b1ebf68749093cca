// The users' headers of this process, and the place where each name is declared.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

#include <fuse/backends/cuda/compiler/header_preparation.hpp>
#include <fuse/backends/cuda/compiler/library.hpp>
#include <fuse/backends/cuda/compiler/user_header.hpp>

namespace fuse::detail::compiler {

class Catalogue {
 public:
  /// Where a name is declared.
  struct Origin {
    bool is_type = false;
    std::set<std::string> user_headers;
  };

  explicit Catalogue(UserHeaders listed) : users_(std::move(listed)), macros_(Library::instance().macros) {
    const Declarations& library = Library::instance().declared;
    for (const std::string& name : library.names) origins_[name].is_type = library.types.contains(name);
    for (auto& [name, header] : users_) read_words(header);
    for (auto& [name, header] : users_) read(name);
    for (auto& [name, header] : users_) extend_reach(header.reach, name);
    for (auto& [name, header] : users_) {
      prepare_text(users_, header);
      if (header.doubt.empty()) header.doubt = doubt_about(users_, header);
    }
  }
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;

  /// Gives the catalogue of this process. It is made again when a shared library adds or removes headers.
  static std::shared_ptr<const Catalogue> current() {
    static std::mutex mutex;
    // It is never destroyed, since the destructor of a global may run kernels.
    static auto& catalogue = *new std::shared_ptr<const Catalogue>;
    static int version = -1;
    const std::lock_guard lock(mutex);
    UserHeaders listed;
    const int latest =
        Listing::visit_if_changed(version, [&](const auto& header) { add_listed(listed, header); });
    if (latest != version) catalogue = std::make_shared<const Catalogue>(std::move(listed));
    version = latest;
    return catalogue;
  }

  [[nodiscard]] const UserHeaders& users() const { return users_; }

  /// Finds a qualified name, or else the class that it is a member of. Gives null if neither is declared.
  [[nodiscard]] const Origin* origin_of(std::string_view name) const {
    for (std::size_t end = name.size(); end != name.npos && end > 0; end = name.rfind("::", end - 1)) {
      const auto found = origins_.find(name.substr(0, end));
      if (found != origins_.end()) return &found->second;
    }
    return nullptr;
  }

 private:
  void read(const std::string& name) {
    if (!visited_.insert(name).second) return;
    UserHeader& header = users_.at(name);
    for (const auto& [macro, value] : header.definitions)
      if (value)
        macros_.define(macro, {.takes_arguments = false, .parameters = {}, .body = tokens_of(*value)});
    header.declared = DeclarationReader::run(macros_.preprocess(header.passages, [&](const Passage& line) {
      const auto included = included_header(users_, header, line);
      if (included != users_.end()) read(included->first);
    }));
    for (const std::string& declared : header.declared.names) {
      Origin& origin = origins_[declared];
      origin.is_type = origin.is_type || header.declared.types.contains(declared);
      origin.user_headers.insert(name);
    }
  }

  void extend_reach(std::set<std::string>& reach, const std::string& name) const {
    if (!reach.insert(name).second) return;
    const UserHeader& header = users_.at(name);
    for (const Passage& line : header.passages) {
      const auto included = line.is("include") ? included_header(users_, header, line) : users_.end();
      if (included != users_.end()) extend_reach(reach, included->first);
    }
  }

  UserHeaders users_;
  MacroTable macros_;
  std::set<std::string_view> visited_;
  std::unordered_map<std::string_view, Origin> origins_;
};

}  // namespace fuse::detail::compiler
