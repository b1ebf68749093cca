// The flags of an example program, its --help, and a `main` that turns errors into messages.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <fuse/core/device.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace examples {

/// Each flag writes to a variable, which must outlive `run`. What the variable holds at first is the default.
class CommandLine {
 public:
  CommandLine(std::string program, std::string summary)
      : program_(std::move(program)), summary_(std::move(summary)) {}
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;

  void add_whole_number(const std::string& name, int& value, const std::string& help, int least = 1) {
    add(name, "N", help + " (" + std::to_string(value) + ")", [name, least, &value](const std::string& text) {
      const bool digits = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
      if (!digits || text.size() > 9 || std::stoi(text) < least) {
        refuse(name, "a whole number from " + std::to_string(least) + " to 999999999", text);
      }
      value = std::stoi(text);
    });
  }

  void add_real(const std::string& name, double& value, const std::string& help) {
    char shown[32];
    std::snprintf(shown, sizeof shown, " (%g)", value);
    add(name, "X", help + shown, [name, &value](const std::string& text) {
      char* end = nullptr;
      value = std::strtod(text.c_str(), &end);
      if (text.empty() || *end != '\0' || !std::isfinite(value)) refuse(name, "a finite number", text);
    });
  }

  void add_switch(const std::string& name, bool& value, const std::string& help) {
    add(name, "", help, [&value](const std::string&) { value = true; });
  }

  /// Calls `take` with the text after the flag, each time that it is given.
  void add_text(const std::string& name, const std::string& placeholder, const std::string& help,
                std::function<void(const std::string&)> take) {
    add(name, placeholder, help, std::move(take));
  }

  void add_text(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help) {
    add(name, placeholder, help, [name, &value](const std::string& text) {
      if (text.empty() || text.starts_with("--")) refuse(name, "a name", text);
      value = text;
    });
  }

  /// Arguments that are not flags fill these in order. Those that are left out keep their value.
  void add_positional(const std::string& name, std::string& value, const std::string& help) {
    positionals_.push_back({name, "", help, [&value](const std::string& text) { value = text; }});
  }

  /// An empty `value` shows no default, so that `help` can explain it.
  void add_choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                  const std::string& help) {
    add(name, join(choices, "|"), value.empty() ? help : help + " (" + value + ")",
        [name, choices, &value](const std::string& text) {
          if (std::ranges::find(choices, text) == choices.end()) refuse(name, join(choices, " or "), text);
          value = text;
        });
  }

  /// A flag that stands for other arguments.
  void add_shortcut(const std::string& name, const std::vector<std::string>& arguments,
                    const std::string& help) {
    add(name, "", help + ": the same as " + join(arguments, " "),
        [this, arguments](const std::string&) { parse(arguments); });
  }

  /// Adds --device, whose outcome `device()` gives.
  void add_device() {
    add_choice("--device", device_, {"cpu", "cuda"}, "where to run (a GPU if there is one)");
  }

  [[nodiscard]] bool wants_gpu() const { return device_.empty() ? fuse::gpu_count() > 0 : device_ == "cuda"; }
  [[nodiscard]] fuse::Device device() const { return wants_gpu() ? fuse::gpu() : fuse::cpu(); }

  /// Reads the arguments and calls `body`. The exit status is 0 if that gives true, 1 if false, and 2 after
  /// an error.
  template <std::predicate Body>
  [[nodiscard]] int run(int count, char** arguments, const Body& body) {
    try {
      const std::vector<std::string> words(arguments + std::min(count, 1), arguments + count);
      if (std::ranges::any_of(words,
                              [](const std::string& word) { return word == "--help" || word == "-h"; })) {
        print_help();
        return 0;
      }
      parse(words);
      return body() ? 0 : 1;
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s: %s\n", program_.c_str(), error.what());
      return 2;
    }
  }

 private:
  struct Flag {
    std::string name;
    /// Empty if the flag takes no value.
    std::string placeholder;
    std::string help;
    std::function<void(const std::string&)> take;

    [[nodiscard]] std::string synopsis() const { return name + " " + placeholder; }
  };

  void add(std::string name, std::string placeholder, std::string help,
           std::function<void(const std::string&)> take) {
    flags_.push_back({std::move(name), std::move(placeholder), std::move(help), std::move(take)});
  }

  void parse(const std::vector<std::string>& words) const {
    auto positional = positionals_.begin();
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (!word->starts_with('-') && positional != positionals_.end()) {
        (positional++)->take(*word);
        continue;
      }
      const auto flag = std::ranges::find(flags_, *word, &Flag::name);
      if (flag == flags_.end()) throw std::invalid_argument("unknown argument '" + *word + "'; try --help");
      if (!flag->placeholder.empty() && ++word == words.end()) {
        throw std::invalid_argument(flag->name + " needs a value");
      }
      flag->take(*word);
    }
  }

  void print_help() const {
    std::vector<Flag> all = positionals_;
    all.insert(all.end(), flags_.begin(), flags_.end());
    std::string usage = program_;
    for (const Flag& positional : positionals_) usage += " " + positional.name;
    int width = 0;
    for (const Flag& flag : all) width = std::max(width, static_cast<int>(flag.synopsis().size()));
    std::printf("usage: %s [flags]\n%s\n\n", usage.c_str(), summary_.c_str());
    for (const Flag& flag : all)
      std::printf("  %-*s  %s\n", width, flag.synopsis().c_str(), flag.help.c_str());
  }

  static std::string join(const std::vector<std::string>& words, const std::string& separator) {
    std::string joined;
    for (const std::string& word : words) joined += joined.empty() ? word : separator + word;
    return joined;
  }

  [[noreturn]] static void refuse(const std::string& name, const std::string& wanted,
                                  const std::string& given) {
    throw std::invalid_argument(name + " takes " + wanted + ", not '" + given + "'");
  }

  std::string program_;
  std::string summary_;
  std::string device_;
  std::vector<Flag> flags_;
  std::vector<Flag> positionals_;
};

}  // namespace examples
