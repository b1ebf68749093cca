// Rewrites a user's header for NVRTC, and judges whether it would then mean what it meant to the host.
#pragma once

#include <string>

#include <fuse/backends/cuda/compiler/library.hpp>
#include <fuse/backends/cuda/compiler/unknown_macros.hpp>
#include <fuse/backends/cuda/compiler/user_header.hpp>
#include <fuse/core/text.hpp>

namespace fuse::detail::compiler {

/// Gives what NVRTC should include for a line, with its quotes or brackets, or nothing if it has no such
/// file.
inline std::string embedded_spelling(const UserHeaders& headers, const UserHeader& header,
                                     const Passage& line) {
  const auto included = included_header(headers, header, line);
  if (included != headers.end()) return text({"\"", included->first, "\""});
  const std::string name(included_name(line));
  if (name.starts_with("fuse/") && !Library::instance().texts.contains(name)) return "<fuse/fuse.hpp>";
  const bool is_shadowed =
      header.found_at.contains(line.subject()) && !name.starts_with("fuse/") && !name.starts_with("boost/");
  return Library::instance().texts.contains(name) && !is_shadowed ? text({"<", name, ">"}) : "";
}

inline void prepare_text(const UserHeaders& headers, UserHeader& header) {
  std::string& prepared = header.prepared_text;
  for (const auto& [name, value] : header.definitions)
    if (value) prepared += text({"#define ", name, " ", *value, "\n"});
  prepared += "#line 1\n";
  const auto place_of = [&](std::string_view token) { return token.data() - header.text.data(); };
  std::size_t copied = 0;
  for (const Passage& line : header.passages) {
    if (!line.is("include") && !line.is("include_next")) continue;
    // NVRTC would look on the disk for a file that it has not been given.
    const std::string spelling = line.is("include") ? embedded_spelling(headers, header, line) : "";
    prepared.append(header.text, copied, place_of(line.tokens.front()) - copied);
    prepared.append(spelling.empty() ? "error this file is not embedded: " + std::string(line.subject())
                                     : "include " + spelling);
    copied = place_of(line.tokens.back()) + line.tokens.back().size();
  }
  prepared.append(header.text, copied).append("\n");
}

/// Whether code in the header can call the function without its namespace, or names that namespace.
inline bool can_see(const UserHeader& header, std::string_view function) {
  const std::string_view scope = function.substr(0, function.size() - unqualified(function).size());
  return scope.empty() || header.words.contains(unqualified(scope.substr(0, scope.size() - 2)));
}

/// If a header calls a function of another without including that, then which overload it gets depends on the
/// order in which the user's sources include the two. fuse does not know that order.
inline std::string doubt_about_order(const UserHeaders& headers, const UserHeader& header) {
  const std::string name = name_for_nvrtc(header.path);
  for (const auto& [other_name, other] : headers) {
    if (header.reach.contains(other_name) || other.reach.contains(name)) continue;
    for (const std::string& function : other.declared.functions) {
      if (header.calls.contains(unqualified(function)) && can_see(header, function))
        return text({"may call ", function, " of '", other.path,
                     "', which it does not include; include that header, or rename one of the functions"});
    }
  }
  return {};
}

inline std::string doubt_about(const UserHeaders& headers, const UserHeader& header) {
  for (const auto& [name, value] : header.definitions) {
    if (!value)
      return text({"uses the macro ", name, ", which not all targets that can include it define alike; ",
                   "make it a PUBLIC definition with one value"});
  }
  if (const std::string macro = UnknownMacros::first_in(headers, header); !macro.empty())
    return text({"tests the macro ", macro, ", whose value fuse cannot know; give it a value with ",
                 "target_compile_definitions, or take the test out"});
  if (!header.declared.device_variable.empty())
    return text({"declares the GPU variable ", header.declared.device_variable,
                 ", of which a specialised kernel would have its own copy; pass the value as an argument"});
  // A line under a condition may be meant for the host alone. If it is not, NVRTC reports it.
  int conditions = has_guard(header) ? -1 : 0;
  for (const Passage& line : header.passages) {
    // Each header gets the target's macros afresh, so a later one would not see the change.
    if (line.is("undef") && header.definitions.contains(line.subject()))
      return text({"undefines the target's macro ", std::string(line.subject()), "; use another name"});
    conditions += static_cast<int>(line.is("if") || line.is("ifdef") || line.is("ifndef"));
    conditions -= static_cast<int>(line.is("endif"));
    if (conditions == 0 && line.is("include") && embedded_spelling(headers, header, line).empty())
      return text({"includes ", std::string(line.subject()), ", which NVRTC does not have; list that too ",
                   "with fuse_kernel_headers, or move the code that needs it to another header"});
  }
  return doubt_about_order(headers, header);
}

}  // namespace fuse::detail::compiler
