// The flags of an example program, its --help, and a `main` that turns errors into messages.
#pragma once

#include <functional>
#include <fuse/device/device.hpp>
#include <memory>
#include <string>
#include <vector>

namespace examples {

/// Throws if anything that was printed could not be written.
void check_standard_output();

/// Each flag writes to a variable, which must outlive `run`. What the variable holds at first is the default.
/// CLI11 does the parsing. It is slow to compile, so only command_line.cpp includes it.
class CommandLine {
 public:
  using TextHandler = std::function<void(const std::string&)>;

  CommandLine(const std::string& program, const std::string& summary);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  void add_whole_number(const std::string& name, int& value, const std::string& help, int least = 1);
  void add_real(const std::string& name, double& value, const std::string& help);
  void add_switch(const std::string& name, bool& value, const std::string& help);

  /// Calls `take` with the text after the flag, each time that it is given.
  void add_text(const std::string& name, const std::string& placeholder, const std::string& help,
                const TextHandler& take);
  void add_text(const std::string& name, const std::string& placeholder, std::string& value,
                const std::string& help);

  /// Arguments that are not flags fill these in order. Those that are left out keep their value.
  void add_positional(const std::string& name, std::string& value, const std::string& help);

  /// An empty `value` shows no default, so that `help` can explain it.
  void add_choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                  const std::string& help);

  /// A flag that stands for others, which alternate with their values. Those that are also given win.
  void add_shortcut(const std::string& name, const std::vector<std::string>& arguments,
                    const std::string& help);

  /// Adds --device, whose outcome `device()` gives.
  void add_device();

  /// Whether a flag was given, by itself or through a shortcut.
  [[nodiscard]] bool given(const std::string& name) const;
  [[nodiscard]] bool wants_gpu() const { return device_.empty() ? fuse::gpu_count() > 0 : device_ == "cuda"; }
  [[nodiscard]] fuse::Device device() const { return wants_gpu() ? fuse::gpu() : fuse::cpu(); }

  /// Reads the arguments and calls `body`. The exit status is 0 if that gives true, 1 if false, and 2 after
  /// an error, whose message goes to `print_error` or else to the error stream.
  [[nodiscard]] int run(int count, char** arguments, const std::function<bool()>& body,
                        const TextHandler& print_error = {});

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
  std::string device_;
};

}  // namespace examples
