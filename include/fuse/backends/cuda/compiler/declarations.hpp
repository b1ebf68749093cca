// Finds the names that a header declares in namespaces. It does not look inside classes or functions.
#pragma once

#include <set>
#include <string>
#include <utility>

#include <fuse/backends/cuda/compiler/tokens.hpp>

namespace fuse::detail::compiler {

/// Every name here is qualified by its namespaces.
struct Declarations {
  /// The classes and enumerations that are defined, and the enumerators that lie in a namespace.
  std::set<std::string> types;
  /// Those, and all functions, variables and aliases. Every operator has the name `operator`.
  std::set<std::string> names;
  /// The functions among them, without the operators and the specialisations.
  std::set<std::string> functions;
  /// The first variable that lives in the GPU's memory, if there is one.
  std::string device_variable;
};

inline std::string_view unqualified(std::string_view name) { return name.substr(name.rfind(':') + 1); }

class DeclarationReader {
 public:
  /// The macros in `code` must have been expanded.
  static Declarations run(const Tokens& code) {
    DeclarationReader reader(code);
    while (reader.place_ < code.size()) reader.read_scope("", "");
    return std::move(reader.found_);
  }

 private:
  /// The words that come before a declaration's body, arguments or value.
  struct Head {
    std::string name;
    Tokens words;
    bool specialises = false;
    [[nodiscard]] bool has(std::initializer_list<std::string_view> choices) const {
      return std::any_of(words.begin(), words.end(), [&](auto word) { return is_among(word, choices); });
    }
  };

  explicit DeclarationReader(const Tokens& code) : code_(code) {}

  [[nodiscard]] std::string_view next(std::size_t ahead = 0) const {
    return place_ + ahead < code_.size() ? code_[place_ + ahead] : "";
  }

  /// Passes one token, or a pair of brackets with all that they hold.
  void pass() { place_ = is_among(next(), {"(", "[", "{"}) ? after_brackets(code_, place_) : place_ + 1; }

  void pass_until(std::initializer_list<std::string_view> stops) {
    while (!is_among(next(), stops) && !is_among(next(), {";", "}", ""})) pass();
  }

  void pass_template_arguments() {
    int depth = 0;
    do {
      depth += static_cast<int>(next() == "<") - static_cast<int>(next() == ">");
      pass();
    } while (depth > 0 && !is_among(next(), {";", "}", ""}));
  }

  // clang may leave inline namespaces out of a name, so `brief` is the scope without them.
  void read_scope(const std::string& full, const std::string& brief) {
    while (!is_among(next(), {"}", ""})) {
      if (next() == "namespace" || (next() == "inline" && next(1) == "namespace")) {
        read_namespace(full, brief);
      } else if (next() == "extern" && next(1).starts_with('"') && next(2) == "{") {
        place_ += 3;
        read_scope(full, brief);
      } else {
        read_declaration(full, brief);
      }
    }
    ++place_;
  }

  void read_namespace(std::string full, std::string brief) {
    bool is_inline = false;
    bool has_name = false;
    for (; !is_among(next(), {"{", ";", ""}); pass()) {
      if (next() == "inline") is_inline = true;
      if (!is_word(next()) || is_among(next(), {"inline", "namespace"})) continue;
      has_name = true;
      full.append(next()).append("::");
      if (!std::exchange(is_inline, false)) brief.append(next()).append("::");
    }
    if (next() != "{") return;
    if (!has_name) full = brief = full + "{anonymous}::";
    ++place_;
    read_scope(full, brief);
  }

  Head read_head() {
    Head head;
    for (std::string_view before; !is_among(next(), {"{", "}", ";", ":", "=", ""});) {
      const std::string_view token = next();
      if (token == "(" && is_word(before) &&
          !is_among(before, {"requires", "decltype", "alignas", "__attribute__"}))
        break;
      if (is_word(token) && !is_among(token, {"final", "alignas", "__attribute__"})) {
        head.name = before == "::" ? head.name.append("::").append(token) : std::string(token);
        head.words.push_back(token);
      }
      if (token == "template" && next(2) == ">") head.specialises = true;
      if (token == "operator") pass_until({"("});
      if (token == "<") pass_template_arguments();
      if (token != "operator" && token != "<") pass();
      before = token;
    }
    return head;
  }

  void read_declaration(const std::string& full, const std::string& brief) {
    const Head head = read_head();
    const auto add = [&](std::string_view name, bool is_type) {
      for (const std::string& scope : {full, brief}) {
        found_.names.insert(scope + std::string(name));
        if (is_type) found_.types.insert(scope + std::string(name));
      }
    };
    const bool is_type = head.has({"struct", "class", "union", "enum"}) && is_among(next(), {"{", ":"});
    if (!head.name.empty() && !head.has({"static_assert", "namespace", "_Pragma"}) &&
        !is_among(head.name, {"struct", "class", "union", "enum"}))
      add(head.name, is_type);
    if (next() == "(" && !head.specialises && !head.has({"operator", "static_assert", "_Pragma"}))
      found_.functions.insert(brief + head.name);
    if (next() != "(" && head.has({"__device__", "__constant__", "__managed__"}) &&
        !head.has({"constexpr"}) && found_.device_variable.empty())
      found_.device_variable = full + head.name;
    if (head.name == "_Pragma") return pass();
    if (next() == "=") pass_until({});
    pass_until({"{"});
    if (next() == "{" && head.has({"enum"}) && !head.has({"class", "struct"})) {
      for (++place_; is_word(next()); place_ += static_cast<int>(next() == ",")) {
        add(next(), true);
        pass_until({","});
      }
      ++place_;
    } else if (next() != "}") {
      pass();
    }
    if (is_type && head.has({"typedef"}) && is_word(next())) add(next(), true);
  }

  const Tokens& code_;
  std::size_t place_ = 0;
  Declarations found_;
};

}  // namespace fuse::detail::compiler
