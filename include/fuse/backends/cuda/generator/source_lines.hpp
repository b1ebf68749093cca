// Collects the indented lines of a generated kernel's body.
#pragma once

#include <cstddef>
#include <string>

namespace fuse::detail::generator {

struct SourceLines {
  void line(const std::string& code) {
    text.append(2 * static_cast<std::size_t>(indent), ' ').append(code) += '\n';
  }
  void open(const std::string& code) {
    line(code + " {");
    ++indent;
  }
  void close() {
    --indent;
    line("}");
  }

  std::string text;
  int indent = 2;
};

}  // namespace fuse::detail::generator
