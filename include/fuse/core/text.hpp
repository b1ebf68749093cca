// Puts messages together. One function does it, since a chain of std::string additions is slow to compile.
#pragma once

#include <concepts>
#include <cstdio>
#include <initializer_list>
#include <string>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

class Fragment {
 public:
  // NOLINTBEGIN(google-explicit-constructor): words are written as a plain list
  Fragment(const char* text) : text_(text) {}
  Fragment(const std::string& text) : text_(text.c_str()) {}
  template <std::integral Integer>
  Fragment(Integer number) : number_(static_cast<long long>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  FUSE_DETAIL_SETUP void append_to(std::string& line) const {
    char digits[24];
    if (text_ == nullptr) std::snprintf(digits, sizeof digits, "%lld", number_);
    line.append(text_ == nullptr ? digits : text_);
  }

 private:
  const char* text_ = nullptr;
  long long number_ = 0;
};

FUSE_DETAIL_SETUP std::string text(std::initializer_list<Fragment> words) {
  std::string line;
  for (const Fragment& word : words) word.append_to(line);
  return line;
}

}  // namespace fuse::detail
