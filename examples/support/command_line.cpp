// Host only
// The examples' flags, parsed by CLI11.
#include "support/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <stdexcept>

namespace examples {
namespace {

std::string join(const std::vector<std::string>& words, const std::string& separator) {
  std::string joined;
  for (const std::string& word : words) joined += joined.empty() ? word : separator + word;
  return joined;
}

[[noreturn]] void refuse(const std::string& name, const std::string& wanted, const std::string& given) {
  throw std::invalid_argument(name + " takes " + wanted + ", not '" + given + "'");
}

}  // namespace

void check_standard_output() {
  if (std::fflush(stdout) != 0)
    throw std::runtime_error(std::string("cannot write to standard output: ") + std::strerror(errno));
  if (std::ferror(stdout) != 0) throw std::runtime_error("cannot write to standard output");
}

struct CommandLine::Parser {
  struct Shortcut {
    const CLI::Option* flag;
    std::vector<std::string> arguments;
  };

  CLI::App app;
  std::vector<Shortcut> shortcuts = {};

  /// Returns false if the arguments ask for the help, which it then prints.
  bool parse(int count, char** arguments) try {
    app.parse(count, arguments);
    for (const auto& [flag, words] : shortcuts) {
      if (flag->count() == 0) continue;
      for (std::size_t index = 0; index < words.size(); index += 2) {
        CLI::Option* option = app.get_option(words[index]);
        if (option->count() == 0) option->add_result(words.at(index + 1))->run_callback();
      }
    }
    return true;
  } catch (const CLI::CallForHelp&) {
    std::fputs(app.help().c_str(), stdout);
    return false;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; try --help");
  }
};

CommandLine::CommandLine(const std::string& program, const std::string& summary)
    : parser_(new Parser{CLI::App(summary, program)}) {}

CommandLine::~CommandLine() = default;

// Numbers are converted here, because CLI11's own conversions read 010 as eight and take "nan" for a number.
void CommandLine::add_whole_number(const std::string& name, int& value, const std::string& help, int least) {
  constexpr int most = 999'999'999;
  add_text(
      name, "N", help + " (" + std::to_string(value) + ")", [name, least, &value](const std::string& text) {
        const char* end = text.data() + text.size();
        const auto [stop, error] = std::from_chars(text.data(), end, value);
        if (error != std::errc{} || stop != end || value < least || value > most)
          refuse(name, "a whole number from " + std::to_string(least) + " to " + std::to_string(most), text);
      });
}

void CommandLine::add_real(const std::string& name, double& value, const std::string& help) {
  char shown[32];
  std::snprintf(shown, sizeof shown, " (%g)", value);
  add_text(name, "X", help + shown, [name, &value](const std::string& text) {
    char* end = nullptr;
    value = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0' || !std::isfinite(value)) refuse(name, "a finite number", text);
  });
}

void CommandLine::add_switch(const std::string& name, bool& value, const std::string& help) {
  parser_->app.add_flag(name, value, help);
}

void CommandLine::add_text(const std::string& name, const std::string& placeholder, const std::string& help,
                           const TextHandler& take) {
  parser_->app
      .add_option(name, CLI::callback_t([take](const CLI::results_t& texts) {
                    for (const std::string& text : texts) take(text);
                    return true;
                  }),
                  help)
      ->type_name(placeholder)
      ->take_all();
}

void CommandLine::add_text(const std::string& name, const std::string& placeholder, std::string& value,
                           const std::string& help) {
  add_text(name, placeholder, help, [name, &value](const std::string& text) {
    if (text.empty() || text.starts_with("--")) refuse(name, "a name", text);
    value = text;
  });
}

void CommandLine::add_positional(const std::string& name, std::string& value, const std::string& help) {
  parser_->app.add_option(name, value, help)->type_name("");
}

void CommandLine::add_choice(const std::string& name, std::string& value,
                             const std::vector<std::string>& choices, const std::string& help) {
  add_text(name, join(choices, "|"), value.empty() ? help : help + " (" + value + ")",
           [name, choices, &value](const std::string& text) {
             if (std::ranges::find(choices, text) == choices.end()) refuse(name, join(choices, " or "), text);
             value = text;
           });
}

void CommandLine::add_shortcut(const std::string& name, const std::vector<std::string>& arguments,
                               const std::string& help) {
  const std::string description = help + ": the same as " + join(arguments, " ");
  parser_->shortcuts.push_back(
      {parser_->app.add_flag(name, description)->disable_flag_override(), arguments});
}

void CommandLine::add_device() {
  add_choice("--device", device_, {"cpu", "cuda"}, "where to run (a GPU if there is one)");
}

bool CommandLine::given(const std::string& name) const { return parser_->app.count(name) > 0; }

int CommandLine::run(int count, char** arguments, const std::function<bool()>& body,
                     const TextHandler& print_error) try {
  const bool passed = !parser_->parse(count, arguments) || body();
  check_standard_output();
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  const std::string message = parser_->app.get_name() + ": " + error.what();
  if (print_error) {
    print_error(message);
  } else {
    std::fprintf(stderr, "%s\n", message.c_str());
  }
  return 2;
}

}  // namespace examples
