// One of a user's headers, made ready for NVRTC.
#pragma once

#include <cstdio>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <fuse/backends/cuda/compiler/declarations.hpp>
#include <fuse/backends/cuda/compiler/embedded.hpp>
#include <fuse/backends/cuda/compiler/tokens.hpp>

namespace fuse::detail::compiler {

struct UserHeader {
  std::string path;
  std::string text;
  /// The path at which the build found each included file, by its spelling.
  std::map<std::string, std::string, std::less<>> found_at;
  /// The target's macros. One has no value if the files that include the header may disagree on it.
  std::map<std::string, std::optional<std::string>, std::less<>> definitions;

  std::vector<Passage> passages;
  /// Every word in the text, and in the values of the target's macros that it uses.
  std::set<std::string_view> words;
  /// The words that may name a function which the text calls, and which is no member of an object.
  std::set<std::string_view> calls;
  Declarations declared;
  /// The text with the target's macros before it, and with each included file under its name for NVRTC.
  std::string prepared_text;
  /// The listed headers that this one includes, directly or not, and itself.
  std::set<std::string> reach;
  /// Why the header might mean something else to NVRTC than to the host's compiler. It is empty if not.
  std::string doubt;
};

/// The headers by their names for NVRTC.
using UserHeaders = std::map<std::string, UserHeader, std::less<>>;

/// NVRTC knows a header by its path, so that other compilers can read a kernel's source too. Bytes that might
/// end an `#include` line or a string are written as in a URL.
inline std::string name_for_nvrtc(std::string_view path) {
  std::string name;
  for (const char letter : path) {
    char code[4] = {letter};
    if (letter < ' ' || letter > '~' || std::string_view("\"'\\%?*<>").find(letter) != path.npos)
      std::snprintf(code, sizeof code, "%%%02X", static_cast<unsigned char>(letter));
    name.append(code);
  }
  return name;
}

/// Copies a header. If two targets list it, only the macros on which they agree keep their values.
inline void add_listed(UserHeaders& headers, const ListedHeader& listed) {
  UserHeader fresh;
  fresh.path = listed.path;
  fresh.text = listed.text;
  if (fresh.text.starts_with("\xEF\xBB\xBF")) fresh.text.erase(0, 3);
  for (const NamedText* file = listed.includes; file->name != nullptr; ++file)
    fresh.found_at[file->name] = file->text;
  for (const NamedText* macro = listed.definitions; macro->name != nullptr; ++macro) {
    const auto value = macro->text == nullptr ? std::nullopt : std::optional<std::string>(macro->text);
    if (const auto [entry, is_new] = fresh.definitions.emplace(macro->name, value); entry->second != value)
      entry->second.reset();
  }
  UserHeader& kept = headers.try_emplace(name_for_nvrtc(fresh.path), fresh).first->second;
  if (kept.text != fresh.text || kept.found_at != fresh.found_at)
    kept.doubt =
        "was listed by two targets that saw different texts, or found different files for it to include";
  for (const auto& [name, value] : fresh.definitions) kept.definitions.try_emplace(name);
  for (auto& [name, value] : kept.definitions)
    if (fresh.definitions[name] != value) value.reset();
}

/// Gives the listed header that an `#include` line names, or the end of `headers`.
inline auto included_header(const UserHeaders& headers, const UserHeader& header, const Passage& line) {
  const auto found = header.found_at.find(line.subject());
  return found == header.found_at.end() ? headers.end() : headers.find(name_for_nvrtc(found->second));
}

/// Fills in the passages and words, and drops the target's macros that the header cannot use. A macro such as
/// the date of the build then has no effect on the cache.
inline void read_words(UserHeader& header) {
  header.passages = split_into_passages(header.text);
  Tokens pending;
  for (const Passage& passage : header.passages)
    pending.insert(pending.end(), passage.tokens.begin(), passage.tokens.end());
  for (std::size_t place = 1; place + 1 < pending.size(); ++place) {
    if (is_among(pending[place + 1], {"(", "<"}) && !is_among(pending[place - 1], {".", "->"}))
      header.calls.insert(pending[place]);
  }
  while (!pending.empty()) {
    const std::string_view word = pending.back();
    pending.pop_back();
    if (!header.words.insert(word).second) continue;
    // Pasting can make any name.
    for (const auto& [name, value] : header.definitions) {
      if (word != name && !(word == "##" && value)) continue;
      header.words.insert(name);
      if (value)
        for (const std::string_view token : tokens_of(*value)) pending.push_back(token);
    }
  }
  std::erase_if(header.definitions, [&](const auto& macro) { return !header.words.contains(macro.first); });
}

}  // namespace fuse::detail::compiler
